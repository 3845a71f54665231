#include "classfile/local_types.h"

#include <set>

#include "classfile/instruction.h"

namespace hearth {
namespace {

using Types = std::vector<BasicType>;

void assign(Types& types, uint32_t local, BasicType type) {
  const uint32_t slot = local + slot_count(type) - 1;
  if (is_wide(types[slot + 1])) types[slot + 1] = BasicType::kVoid;
  types[local] = BasicType::kVoid;
  types[slot] = type;
}

Types types_on_entry(const ClassFile& file, const MethodInfo& method) {
  // One more than there are locals, so that a reached instruction's are never empty and each has a neighbour.
  Types types(method.max_locals + 1, BasicType::kVoid);
  uint32_t local = 0;
  if (!method.is_static() && method.max_locals != 0) types[local++] = BasicType::kReference;
  for (const std::string_view parameter : Parameters(file.descriptor(method))) {
    const BasicType type = basic_type_of(parameter[0]);
    assign(types, local, type == BasicType::kReference || size_of(type) >= sizeof(int32_t) ? type : BasicType::kInt);
    local += slot_count(type);
  }
  return types;
}

}  // namespace

LocalTypes::LocalTypes(const ClassFile& file, const MethodInfo& method) : types_(method.code_length) {
  std::set<uint32_t> work;
  const auto reach = [&](uint32_t bci, const Types& types) {
    Types& known = types_[bci];
    if (known.empty()) {
      known = types;
      work.insert(bci);
    }
    for (size_t slot = 0; slot < known.size(); ++slot) {
      if (known[slot] == types[slot] || known[slot] == BasicType::kVoid) continue;
      known[slot] = BasicType::kVoid;
      work.insert(bci);
    }
  };
  reach(0, types_on_entry(file, method));
  while (!work.empty()) {
    const Instruction at(file.code(method).data(), work.extract(work.begin()).value());
    Types types = types_[at.bci()];
    for (const ExceptionHandler handler : file.exception_table(method)) {
      if (handler.covers(at.bci())) reach(handler.handler_bci, types);
    }
    const BytecodeInfo& info = bytecode_info(at.opcode());
    if (has_flag(at.opcode(), kStoresLocal))
      assign(types, at.local_index(), info.effect[0] == 'A' ? BasicType::kReference : basic_type_of(info.effect[0]));
    at.for_each_target([&](uint32_t target) { reach(target, types); });
    // A subroutine is taken to leave its caller's locals as they are.
    const bool goes_on = !has_flag(at.opcode(), kNoFallThrough) || (info.has_fixed_effect() && info.pushed() == "R");
    if (goes_on && at.next_bci() < types_.size()) reach(at.next_bci(), types);
  }
}

}  // namespace hearth
