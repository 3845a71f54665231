#include "classfile/instruction.h"

namespace hearth {

bool Instruction::is_well_formed(std::span<const uint8_t> code, uint32_t bci) {
  const auto available = static_cast<int64_t>(code.size() - bci);
  if (code[bci] >= kBytecodeCount) return false;
  const uint32_t fixed = fixed_length(static_cast<Bytecode>(code[bci]));
  if (fixed != 0) return fixed <= available;

  const Instruction instruction(code.data(), bci);
  if (instruction.is_wide()) {
    if (available < 2 || code[bci + 1] >= kBytecodeCount) return false;
    const Operands operands = bytecode_info(instruction.opcode()).operands;
    return (operands == Operands::kLocal || operands == Operands::kIncrement) && instruction.length() <= available;
  }
  const bool is_table = instruction.is_table_switch();
  const int64_t room_for_cases = available - instruction.switch_offset() - (is_table ? 12 : 8);
  if (room_for_cases < 0) return false;
  const int64_t second_word = static_cast<int32_t>(instruction.switch_word(1));
  if (!is_table) return second_word >= 0 && second_word * 8 <= room_for_cases;
  const int64_t count = static_cast<int32_t>(instruction.switch_word(2)) - second_word + 1;
  return count > 0 && count * 4 <= room_for_cases;
}

}  // namespace hearth
