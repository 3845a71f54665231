#include "classfile/stack_effect.h"

#include "classfile/descriptor.h"

namespace hearth {
namespace {

uint32_t slots_of(std::string_view descriptor) { return slot_count(basic_type_of(descriptor[0])); }

StackEffect producing(std::string_view descriptor, uint32_t popped) {
  return {popped, slots_of(descriptor), basic_type_of(descriptor[0]) == BasicType::kReference};
}

}  // namespace

StackEffect stack_effect(const ClassFile& file, const Instruction& instruction) {
  using enum Bytecode;
  const Bytecode op = instruction.opcode();
  const BytecodeInfo& info = bytecode_info(op);
  if (info.has_fixed_effect()) return {info.popped_slots, info.pushed_slots, info.pushed() == "A"};
  if (op == k_multianewarray) return {static_cast<uint32_t>(instruction.immediate()), 1, true};
  if (op == k_ldc || op == k_ldc_w || op == k_ldc2_w) {
    return producing(file.constant_descriptor(instruction.pool_index()), 0);
  }
  const std::string_view descriptor = file.referenced_descriptor(instruction.pool_index());
  const uint32_t receiver =
      op == k_getstatic || op == k_putstatic || op == k_invokestatic || op == k_invokedynamic ? 0 : 1;
  if (op == k_getstatic || op == k_getfield) return producing(descriptor, receiver);
  if (op == k_putstatic || op == k_putfield) return {receiver + slots_of(descriptor), 0, false};
  return producing(return_descriptor(descriptor), receiver + parameter_slot_count(descriptor));
}

}  // namespace hearth
