// The opcodes and their properties, all derived from bytecodes.def.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "classfile/descriptor.h"

namespace hearth {

enum class Bytecode : uint8_t {
#define BYTECODE(name, opcode, operands, effect, flags) k_##name = (opcode),
#include "classfile/bytecodes.def"
#undef BYTECODE
};

// Opcodes from this one up do not occur in class files.
inline constexpr uint32_t kBytecodeCount = static_cast<uint32_t>(Bytecode::k_jsr_w) + 1;

// What follows the opcode.
enum class Operands : uint8_t {
  kNone,
  kByte,            // s1 constant
  kShort,           // s2 constant
  kLocal,           // u1 local; u2 after `wide`
  kIncrement,       // u1 local and s1 constant; u2 and s2 after `wide`
  kArrayType,       // u1 BasicType
  kPool8,           // u1 pool index
  kPool16,          // u2 pool index
  kPool16Padded,    // u2 pool index and two more bytes
  kPoolDimensions,  // u2 pool index and u1 dimensions
  kBranch16,
  kBranch32,
  kTableSwitch,
  kLookupSwitch,
  kWide,
};

enum BytecodeFlag : uint16_t {
  kMayThrow = 1U << 0,
  kBranches = 1U << 1,  // Has a branch_target().
  kSwitches = 1U << 2,
  kEndsBlock = 1U << 3,
  kNoFallThrough = 1U << 4,
  kReturns = 1U << 5,
  kInvokes = 1U << 6,
  kLoadsLocal = 1U << 7,
  kStoresLocal = 1U << 8,
  kLoadsElement = 1U << 9,
  kStoresElement = 1U << 10,
  kShuffles = 1U << 11,  // pop, dup, swap and their variants.
};

// Holds no pointers, so the table needs no relocation when the library loads.
struct BytecodeInfo {
  char name[16];
  char effect[12];
  Operands operands;
  uint16_t flags;
  uint8_t length = 0;
  uint8_t popped_letters = 0;
  uint8_t pushed_letters = 0;
  uint8_t popped_slots = 0;
  uint8_t pushed_slots = 0;

  // False if the operand decides the effect; the letter and slot counts are then zero.
  constexpr bool has_fixed_effect() const { return effect[0] != '?'; }
  constexpr std::string_view popped() const { return {effect, popped_letters}; }
  constexpr std::string_view pushed() const { return {effect + popped_letters + 1, pushed_letters}; }
};

namespace bytecode_table {

constexpr uint8_t length_with(Operands operands) {
  switch (operands) {
    case Operands::kNone: return 1;
    case Operands::kByte:
    case Operands::kLocal:
    case Operands::kArrayType:
    case Operands::kPool8: return 2;
    case Operands::kShort:
    case Operands::kIncrement:
    case Operands::kPool16:
    case Operands::kBranch16: return 3;
    case Operands::kPoolDimensions: return 4;
    case Operands::kPool16Padded:
    case Operands::kBranch32: return 5;
    default: return 0;
  }
}

constexpr BytecodeInfo complete(BytecodeInfo info) {
  info.length = length_with(info.operands);
  bool pushing = false;
  for (const char* letter = info.effect; *letter != '\0' && *letter != '?'; ++letter) {
    if (*letter == '>') {
      pushing = true;
      continue;
    }
    ++(pushing ? info.pushed_letters : info.popped_letters);
    (pushing ? info.pushed_slots : info.popped_slots) += *letter == 'J' || *letter == 'D' ? 2 : 1;
  }
  return info;
}

inline constexpr std::array<BytecodeInfo, kBytecodeCount> kRows = {
#define BYTECODE(name, opcode, operands, effect, flags) complete({#name, effect, Operands::operands, flags}),
#include "classfile/bytecodes.def"
#undef BYTECODE
};

}  // namespace bytecode_table

constexpr const BytecodeInfo& bytecode_info(Bytecode op) { return bytecode_table::kRows[static_cast<uint8_t>(op)]; }
constexpr std::string_view bytecode_name(Bytecode op) { return bytecode_info(op).name; }
// Zero for the switches and `wide`.
constexpr uint32_t fixed_length(Bytecode op) { return bytecode_info(op).length; }
// Whether `op` has any of the BytecodeFlags in `flags`.
constexpr bool has_flag(Bytecode op, uint32_t flags) { return (bytecode_info(op).flags & flags) != 0; }

// Of an array load or store. baload and bastore also serve arrays of boolean.
constexpr BasicType element_type_of(Bytecode op) {
  const Bytecode first = has_flag(op, kLoadsElement) ? Bytecode::k_iaload : Bytecode::k_iastore;
  return basic_type_of("IJFDLBCS"[static_cast<uint8_t>(op) - static_cast<uint8_t>(first)]);
}

constexpr bool is_jsr(Bytecode op) { return op == Bytecode::k_jsr || op == Bytecode::k_jsr_w; }

}  // namespace hearth
