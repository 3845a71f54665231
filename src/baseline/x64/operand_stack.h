#pragma once

// The operand stack as the emitters see it: its top values may be constants, registers or references to locals
// instead of being in the frame. A long or double is a filler with the value above it.
//
// The template compiler knows the depth, and addresses stack slots from the frame pointer. The interpreter does not:
// what is not held here is on the machine stack.

#include <cstdint>
#include <string>
#include <vector>

#include "x64/macro_assembler.h"

namespace hearth::x64 {

struct Value {
  enum class Kind : uint8_t { kFiller, kConstant, kSlot, kGpr, kXmm };

  static Value constant(uint64_t bits) { return {Kind::kConstant, false, 0, bits}; }
  static Value of_int(int32_t value) { return constant(static_cast<uint32_t>(value)); }
  // Only the low half of a local that holds a 32-bit value is meaningful.
  static Value slot(int32_t index, bool is_wide) { return {Kind::kSlot, is_wide, index, 0}; }
  static Value of(const Reg64& reg) { return {Kind::kGpr, false, reg.getIdx(), 0}; }
  static Value of(const Xmm& reg, bool is_wide) { return {Kind::kXmm, is_wide, reg.getIdx(), 0}; }

  bool is_constant() const { return kind == Kind::kConstant; }
  Reg64 gpr() const { return Reg64(index); }
  RegExp address() const { return rbp + baseline_frame::slot_offset(index); }

  Kind kind = Kind::kFiller;
  bool is_wide = false;
  int32_t index = 0;  // Of the slot or the register.
  uint64_t bits = 0;
};

class OperandStack {
 public:
  static constexpr int32_t kUnknownDepth = -1;

  // `first_slot` is the number of locals, or kUnknownDepth.
  OperandStack(MacroAssembler& a, int32_t first_slot);

  // `depth` values, all in the frame.
  void reset(uint32_t depth);
  uint32_t depth() const { return static_cast<uint32_t>(values_.size()); }
  // Frees the registers that are not on the stack. Between instructions.
  void release_temporaries() { temporaries_ = 0; }

  // A register that is the caller's until the end of the instruction.
  Reg64 new_gpr();
  Xmm new_xmm() { return Xmm(allocate(kXmms) - kFirstXmm); }
  // This very register. Before any operand is popped.
  void claim(const Reg64& reg);

  void push(const Value& value, bool is_wide = false);
  void push(const Reg64& reg, bool is_wide = false) { push(Value::of(reg), is_wide); }
  // A popped register is the caller's to overwrite.
  Value pop(bool is_wide = false);
  Reg64 pop_gpr(bool is_wide = false) { return to_gpr(pop(is_wide)); }
  Xmm pop_xmm(bool is_wide);
  void drop(uint32_t slots);
  Value peek(uint32_t below_top) const;
  // The top value, which stays on the stack. The stack is synced.
  void load_synced_top(const Reg64& destination);
  // A second value equal to a popped one.
  Value copy_of(const Value& value);

  Reg64 to_gpr(const Value& value);
  void load(const Reg64& destination, const Value& value);
  void store(const RegExp& destination, const Value& value, bool is_wide);
  void store(int32_t slot, const Value& value, bool is_wide);

  // Puts everything but the top `keep` slots in the frame. Leaves the flags and r11 alone.
  void sync(uint32_t keep = 0);
  // Before a local is written: values that refer to it get a copy.
  void detach_from_slot(int32_t index);

  std::string describe() const;

 private:
  // Sets of registers: the general ones, then the XMM ones.
  static constexpr int kFirstXmm = 16;
  static constexpr uint32_t kGprs = 0x13CF;  // rax rcx rdx rbx rsi rdi r8 r9 r12
  static constexpr uint32_t kXmms = 0x7FFF << kFirstXmm;

  static uint32_t register_of(const Value& value);
  bool knows_depth() const { return first_slot_ != kUnknownDepth; }
  int allocate(uint32_t candidates);
  void spill(uint32_t position);

  MacroAssembler* a_;
  int32_t first_slot_;
  std::vector<Value> values_;
  uint32_t synced_ = 0;  // The values below this position are in their own slots.
  uint32_t held_ = 0;
  uint32_t temporaries_ = 0;
};

}  // namespace hearth::x64
