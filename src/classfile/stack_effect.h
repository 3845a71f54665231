#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "classfile/class_file.h"
#include "classfile/instruction.h"

namespace hearth {

// What an instruction does to the operand stack when it completes normally, in slots.
struct StackEffect {
  uint32_t popped;
  uint32_t pushed;
  bool pushes_reference;  // False for shuffles, which move slots of any type.
};

// The instruction is verified or trusted.
StackEffect stack_effect(const ClassFile& file, const Instruction& instruction);

// Applies an instruction with the flag kShuffles to a stack that is deep enough.
template <class Slot>
void shuffle_slots(Bytecode op, std::vector<Slot>& stack) {
  const BytecodeInfo& info = bytecode_info(op);
  std::array<Slot, 4> popped{};
  for (uint32_t i = info.popped_slots; i-- > 0; stack.pop_back()) popped[i] = stack.back();
  for (const char letter : info.pushed()) stack.push_back(popped[letter - 'a']);
}

}  // namespace hearth
