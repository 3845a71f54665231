#pragma once

// What a VectorLoop node runs: straight-line code in SSA form that does several iterations of a loop at once, one in
// each lane. It is written for no particular number of lanes. A value is one register, of which narrow lanes fill only
// the low part; the rest holds garbage.
//
// The node's inputs are the most iterations that it may do, an address for each stream of elements, the invariants,
// and the first value of each reduction. Its result is the number of iterations done.

#include <array>
#include <cstdint>
#include <span>

#include "optimizer/il/node.h"

namespace hearth::opt {

enum class VectorOp : uint8_t {
#define SPECIAL(name) name,
#define COMMUTATIVE(name) name,
#define BINARY(name) name,
#define UNARY(name) name,
#define WIDENING(name) name,
#define SHIFT(name) name,
#include "optimizer/x64/vector_ops.def"
};

enum class VectorForm : uint8_t { kSpecial, kCommutative, kBinary, kUnary, kWidening, kShift };

constexpr VectorForm form_of(VectorOp op) {
  constexpr VectorForm kForms[] = {
#define SPECIAL(name) VectorForm::kSpecial,
#define COMMUTATIVE(name) VectorForm::kCommutative,
#define BINARY(name) VectorForm::kBinary,
#define UNARY(name) VectorForm::kUnary,
#define WIDENING(name) VectorForm::kWidening,
#define SHIFT(name) VectorForm::kShift,
#include "optimizer/x64/vector_ops.def"
  };
  return kForms[raw(op)];
}

// The index of an instruction.
using VectorValue = int16_t;
inline constexpr VectorValue kNoVector = -1;

struct VectorInstruction {
  VectorOp op;
  uint8_t size;  // Bytes for each iteration, in the result.
  VectorValue a = kNoVector;
  VectorValue b = kNoVector;
  VectorValue c = kNoVector;
  int32_t number = 0;
  int32_t offset = 0;
  // Known once the program is finished.
  uint16_t use_count = 0;
  VectorValue last_use = kNoVector;

  bool is_invariant() const { return op <= VectorOp::kLiteral; }
  bool has_effect() const { return op >= VectorOp::kStore && op <= VectorOp::kAccumulate; }
  // Only these change the size of lanes; anything else takes its operands as it finds them.
  bool resizes() const {
    return form_of(op) == VectorForm::kWidening || op == VectorOp::kUpperHalf || op == VectorOp::kDoubleToFloat ||
           op == VectorOp::kDoubleToInt || op == VectorOp::kTruncate;
  }
  bool is_needed() const { return use_count != 0 || has_effect(); }
  bool operator==(const VectorInstruction&) const = default;
};

struct VectorSection {
  VectorValue begin;
  VectorValue end;
};

struct VectorReduction {
  VectorSection code;  // Combines two partial results, into its last value.
  uint8_t element_size;
  uint8_t size;        // Bytes for each iteration: less than an element where neighbours are summed first.
  bool is_idempotent;  // Its first value may count any number of times. Otherwise zero is neutral.
  uint64_t multiplier;
};

using VectorLiteral = std::array<uint8_t, 64>;

struct VectorProgram {
  static constexpr int kRegisters = 16;
  // For invariants that have no register of their own.
  static constexpr int kReloadRegisters = 3;
  static constexpr size_t kMaxStreams = 8;

  std::span<const VectorInstruction> code;
  std::span<const VectorLiteral> literals;
  std::span<const VectorReduction> reductions;
  VectorSection body;
  int stream_count;
  int direction;  // 1 or -1. Either way, lanes are in the order of addresses.
  int lanes;
  int least_lanes;  // Unless it `masks_tail`, what is left over is done with half the lanes, and so on down to these.
  int length;       // Of the body, in instructions.
  int temporaries;  // Vector registers.
  bool exits;
  bool masks_tail;      // What is left over is done in one step, with the other lanes masked off.
  bool stores_by_loop;  // A conditional store may have to go lane by lane.
};

// The general registers that the code of a VectorLoop uses, as a RegisterSet.
uint32_t general_registers_of(const VectorProgram& program);

}  // namespace hearth::opt
