#pragma once

// Builds a VectorProgram from operations with Java's meaning, in the instructions that this processor has. Where it has
// none the builder fails: it goes on returning values, and `finish` gives null.

#include <vector>

#include "base/arena.h"
#include "optimizer/x64/vector_program.h"

namespace hearth::opt {

// Lanes of all ones or all zeros.
struct VectorMask {
  VectorValue value = kNoVector;  // None: it holds everywhere.
  bool is_inverted = false;

  bool is_everywhere() const { return value == kNoVector; }
  VectorMask negated() const { return {value, !is_inverted}; }
};

class VectorBuilder {
 public:
  using Value = VectorValue;

  VectorBuilder();
  Value fail();
  bool has_failed() const { return has_failed_; }
  int size_of(Value value) const { return code_[value].size; }

  Value invariant(int number, int size);
  Value splat(int size, uint64_t bits);
  // As ints, how many elements each lane is from the start of its stream.
  Value position();
  Value load(int stream, int32_t offset, int size);
  void store(int stream, int32_t offset, Value value, VectorMask where);
  void exit_if(VectorMask mask);

  // The operands of each of these have lanes of one size.
  Value integer(Op op, Value x, Value y = kNoVector);
  Value unsigned_extreme(Op op, Value x, Value y);
  // The 64-bit product of lanes whose values fit in 32 bits.
  Value multiply_halves(Value x, Value y, bool is_signed);
  Value shift(Op op, Value x, int count);
  Value shift_by(Op op, Value x, Value counts);
  Value floating(Op op, Value x, Value y = kNoVector, Value z = kNoVector);
  Value round(Value x, int mode);
  VectorMask compare_integers(Condition condition, Value x, Value y);
  VectorMask compare_floats(Condition condition, Value x, Value y);

  // Extends or truncates.
  Value resize(Value x, int size, bool is_signed);
  Value convert(Value x, Type from, Type to);
  VectorMask both(VectorMask one, VectorMask other);
  VectorMask either(VectorMask one, VectorMask other) { return both(one.negated(), other.negated()).negated(); }
  Value select(VectorMask mask, Value chosen, Value otherwise);

  // Only for a sum: unsigned bytes in eights, and the products of shorts in pairs.
  Value sum_bytes(Value x);
  Value sum_products(Value x, Value y);
  // Into a new reduction, as `op(earlier * multiplier, value)`.
  void accumulate(Op op, Type type, uint64_t multiplier, Value value);

  const VectorProgram* finish(Arena& arena, int stream_count, int direction, int most_lanes);

 private:
  struct PendingReduction {
    Op op;
    Type type;
    uint64_t multiplier;
    int size;
  };

  Value add(VectorInstruction instruction);
  Value add(VectorOp op, Value x, Value y = kNoVector);
  // The variant for the size of x's lanes, where `first` is that for `first_size`.
  Value add_sized(VectorOp first, int first_size, Value x, Value y = kNoVector);
  Value literal(const VectorLiteral& bytes, int size);
  bool is_zero(Value x) const;
  Value invert(Value x);
  Value sign_bit(int size) { return splat(size, uint64_t{1} << (8 * size - 1)); }
  Value multiply(Value x, Value y);
  Value count_bits(Value x);
  Value float_extreme(Op op, Value x, Value y);
  VectorReduction build_reduction(const PendingReduction& pending);
  void count_uses(VectorSection section);
  int most_live(VectorSection section) const;

  std::vector<VectorInstruction> code_;
  std::vector<VectorLiteral> literals_;
  std::vector<PendingReduction> reductions_;
  Value section_start_ = 0;
  bool has_failed_ = false;
};

}  // namespace hearth::opt
