#pragma once

#include <cstdint>
#include <span>

#include "classfile/big_endian.h"
#include "classfile/bytecodes.h"

namespace hearth {

// A view of one instruction. It checks nothing: the code is trusted, verified, or has passed is_well_formed().
class Instruction {
 public:
  constexpr Instruction(const uint8_t* code, uint32_t bci) : at_(code + bci), bci_(bci) {}

  // Whether `bci`, which lies inside `code`, starts a known instruction that also ends inside it.
  static bool is_well_formed(std::span<const uint8_t> code, uint32_t bci);

  constexpr uint32_t bci() const { return bci_; }
  constexpr bool is_wide() const { return static_cast<Bytecode>(at_[0]) == Bytecode::k_wide; }
  // Looks through `wide`.
  constexpr Bytecode opcode() const { return static_cast<Bytecode>(at_[is_wide() ? 1 : 0]); }

  constexpr uint32_t length() const {
    const uint32_t fixed = fixed_length(static_cast<Bytecode>(at_[0]));
    if (fixed != 0) return fixed;
    if (is_wide()) return opcode() == Bytecode::k_iinc ? 6 : 4;
    return switch_offset() + (is_table_switch() ? 12 + 4 * switch_count() : 8 + 8 * switch_count());
  }
  constexpr uint32_t next_bci() const { return bci_ + length(); }

  // Of loads and stores in all their forms, iinc and ret.
  constexpr uint16_t local_index() const {
    if (is_wide()) return load_u2(at_ + 2);
    if (fixed_length(opcode()) > 1) return at_[1];
    const Bytecode first = has_flag(opcode(), kLoadsLocal) ? Bytecode::k_iload_0 : Bytecode::k_istore_0;
    return (at_[0] - static_cast<uint8_t>(first)) & 3;
  }

  constexpr uint16_t pool_index() const { return opcode() == Bytecode::k_ldc ? at_[1] : load_u2(at_ + 1); }

  // The constant of bipush, sipush, iinc and iconst_*, the BasicType of newarray, the dimensions of multianewarray, or
  // the count of invokeinterface.
  constexpr int32_t immediate() const {
    switch (bytecode_info(opcode()).operands) {
      case Operands::kNone: return at_[0] - static_cast<uint8_t>(Bytecode::k_iconst_0);
      case Operands::kByte: return static_cast<int8_t>(at_[1]);
      case Operands::kShort: return load_s2(at_ + 1);
      case Operands::kIncrement: return is_wide() ? load_s2(at_ + 4) : static_cast<int8_t>(at_[2]);
      case Operands::kArrayType: return at_[1];
      default: return at_[3];
    }
  }

  // Targets are absolute bytecode indices.
  constexpr uint32_t branch_target() const {
    return bci_ + (fixed_length(opcode()) == 5 ? load_s4(at_ + 1) : load_s2(at_ + 1));
  }
  constexpr uint32_t switch_default() const { return bci_ + switch_word(0); }
  constexpr uint32_t switch_count() const {
    return is_table_switch() ? switch_word(2) - switch_word(1) + 1 : switch_word(1);
  }
  constexpr int32_t switch_key(uint32_t i) const {
    return static_cast<int32_t>(is_table_switch() ? switch_word(1) + i : switch_word(2 + 2 * i));
  }
  constexpr uint32_t switch_target(uint32_t i) const { return bci_ + switch_word(3 + (is_table_switch() ? i : 2 * i)); }
  // The distance from a switch's opcode to its aligned operands.
  constexpr uint32_t switch_offset() const { return 4 - (bci_ & 3); }

  // Calls `visit(bci)` for each explicit target of a branch or a switch.
  template <class Visit>
  constexpr void for_each_target(Visit visit) const {
    if (has_flag(opcode(), kBranches)) visit(branch_target());
    if (!has_flag(opcode(), kSwitches)) return;
    visit(switch_default());
    for (uint32_t i = 0, count = switch_count(); i < count; ++i) visit(switch_target(i));
  }

 private:
  constexpr bool is_table_switch() const { return static_cast<Bytecode>(at_[0]) == Bytecode::k_tableswitch; }
  constexpr uint32_t switch_word(uint32_t i) const { return load_u4(at_ + switch_offset() + size_t{4} * i); }

  const uint8_t* at_;
  uint32_t bci_;
};

}  // namespace hearth
