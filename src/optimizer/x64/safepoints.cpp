#include <algorithm>

#include "optimizer/x64/code_generator.h"

namespace hearth::x64 {

ValueLocation CodeGenerator::locate(const Node* value, const Snapshot& snapshot, std::vector<VirtualObject>& objects) {
  using Kind = ValueLocation::Kind;
  using Width = ValueLocation::Width;
  if (value == nullptr) return {};
  const Width width = value->type == Type::kRef ? Width::kReference
                      : is_wide(value->type)    ? Width::kWide
                                                : Width::kNarrow;
  switch (value->op) {
    case Op::kConstant: return value->value == 0 ? ValueLocation{} : ValueLocation{Kind::kBits, width, value->value};
    case Op::kMirrorConstant: return {Kind::kMirror, width, table_.class_number(value->subject_class())};
    case Op::kObjectConstant:
      needed_constants_.resize(std::max<size_t>(needed_constants_.size(), value->value + 1));
      needed_constants_[value->value] = true;
      return {Kind::kConstant, width, value->value};
    case Op::kVirtualObject: break;
    default: {
      const auto* reg = std::ranges::find(snapshot.registers, value);
      if (reg == snapshot.registers.end()) return {Kind::kSlot, width, slot_of(value)};
      return {Kind::kRegister, width, reg - snapshot.registers.begin()};
    }
  }
  const auto number = static_cast<size_t>(value->value);
  objects.resize(std::max(objects.size(), number + 1));
  if (objects[number].cls == nullptr) {
    objects[number].cls = &value->subject_class();
    for (const Node* input : value->inputs()) {
      if (input->op != Op::kVirtualField) {
        objects[number].length = static_cast<int32_t>(input->integer());
        continue;
      }
      const ValueLocation field = locate(input->input(0), snapshot, objects);
      if (field.kind != Kind::kZero)
        objects[number].fields.push_back({static_cast<int32_t>(input->value), input->memory_type, field});
    }
  }
  return {Kind::kVirtualObject, width, value->value};
}

uint32_t CodeGenerator::record_state(const Node* state, const Snapshot& snapshot, std::vector<VirtualObject>& objects) {
  const uint32_t caller = state->state != nullptr ? record_state(state->state, snapshot, objects) : 0;
  locations_.clear();
  for (const Node* value : state->inputs()) locations_.push_back(locate(value, snapshot, objects));
  return table_.add_state(*state->method, state->bci, state->resume, caller, locations_, state->value);
}

CodeGenerator::PendingSafepoint& CodeGenerator::record_safepoint(const Step& step, Trap trap) {
  const Node& node = *step.node;
  std::vector<VirtualObject> objects;
  SafepointTableWriter::Entry entry{.state = record_state(node.state, *step.snapshot, objects),
                                    .trap = trap,
                                    .trap_method = node.method,
                                    .trap_bci = node.bci};
  if (!objects.empty()) entry.objects = table_.add_objects(objects);
  if (node.has(kSafepoint)) {
    for (int reg = 0; reg < kFirstFloatRegister; ++reg) {
      const Node* value = step.snapshot->registers[reg];
      if (value != nullptr && value->type == Type::kRef) entry.reference_registers |= 1U << reg;
    }
    for (const Node* value : step.snapshot->references_in_slots) entry.reference_slots.push_back(slot_of(value));
  }
  return safepoints_.emplace_back(PendingSafepoint{std::move(entry), a_.here(), 0, Label::kNone});
}

void CodeGenerator::expect_null(const Step& step) {
  if (step.node->is(Node::kChecksNull)) record_safepoint(step, Trap::kNullCheck).past_address = 1;
}

Label CodeGenerator::exit_path(const Step& step) { return exits_.emplace_back(ExitPath{a_.new_label(), &step}).entry; }

void CodeGenerator::emit_exit(const Step& step) {
  const Node& node = *step.node;
  a_.call_stub(Stub::kTrap);
  // A check that is known to fail now and then is no speculation.
  record_safepoint(step, node.is(Node::kStaysInPlace) && node.trap == Trap::kNullCheck ? Trap::kException : node.trap);
}

}  // namespace hearth::x64
