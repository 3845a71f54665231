// Breakpoints and field watches. Both mark instructions as stops; a watch marks each that names such a field.

#include "api/jvmti/breakpoints.h"

#include "api/jvmti/events.h"
#include "classfile/instruction.h"
#include "heap/heap.h"
#include "model/loader_data.h"
#include "runtime/debugging.h"
#include "runtime/linking.h"
#include "thread/baseline_slots.h"

namespace hearth::jvmti {
namespace {

struct Breakpoint {
  Environment* env;
  Method* method;
  uint32_t bci;

  bool operator==(const Breakpoint&) const = default;
};

struct Watch {
  Environment* env;
  Field* field;
  bool is_of_writes;

  bool operator==(const Watch&) const = default;
};

// They change only in a stopped world.
struct Stops final : HeapClient {
  void unload(std::span<LoaderData* const> /*dead*/) override {
    std::erase_if(breakpoints, [](const Breakpoint& each) { return !each.method->storage().marked; });
    std::erase_if(watches, [](const Watch& each) { return !each.field->holder->loader->marked; });
  }

  std::vector<Breakpoint> breakpoints;
  std::vector<Watch> watches;
  bool is_client = false;
};
constinit Immortal<Stops> stops;

bool accesses_field(Bytecode op) { return op >= Bytecode::k_getstatic && op <= Bytecode::k_putfield; }
bool writes_field(Bytecode op) { return op == Bytecode::k_putstatic || op == Bytecode::k_putfield; }

bool may_hit(const Watch& watch, const Method& method, Instruction at) {
  if (!accesses_field(at.opcode()) || writes_field(at.opcode()) != watch.is_of_writes) return false;
  const MemberRef member = method.version->file.member_ref(at.pool_index());
  return member.name == watch.field->name() && member.descriptor == watch.field->descriptor();
}

void refresh(Method& method, uint32_t bci) {
  const auto is_here = [&](const Breakpoint& each) { return each.method == &method && each.bci == bci; };
  const auto is_hit = [&](const Watch& each) { return may_hit(each, method, Instruction(method.code, bci)); };
  set_stop(method, bci,
           std::ranges::any_of(stops->breakpoints, is_here) || std::ranges::any_of(stops->watches, is_hit));
}

// The class has been verified, or is trusted.
void for_each_hit(const Class& cls, const Watch& watch, FunctionRef<void(Method&, uint32_t)> visit) {
  cls.for_each_method_version([&](Method& method) {
    for (Instruction at(method.code, 0); at.bci() < method.code_length();
         at = Instruction(method.code, at.next_bci())) {
      if (may_hit(watch, method, at)) visit(method, at.bci());
    }
  });
}

void refresh_everywhere(const Watch& watch) {
  LoaderData::for_each([&](const LoaderData& loader) {
    for (const Class* cls : loader.classes()) {
      if (cls->state != ClassState::kLoaded) for_each_hit(*cls, watch, &refresh);
    }
  });
}

void remove_breakpoints_if(FunctionRef<bool(const Breakpoint&)> matches) {
  std::vector<Breakpoint> removed;
  std::ranges::copy_if(stops->breakpoints, std::back_inserter(removed), matches);
  std::erase_if(stops->breakpoints, matches);
  for (const Breakpoint& each : removed) refresh(*each.method, each.bci);
}

template <class T>
jvmtiError change(std::vector<T>& list, const T& item, bool adds) {
  if (!std::exchange(stops->is_client, true)) add_heap_client(*stops);
  if (!adds) return std::erase(list, item) != 0 ? kOk : JVMTI_ERROR_NOT_FOUND;
  if (std::ranges::count(list, item) != 0) return JVMTI_ERROR_DUPLICATE;
  list.push_back(item);
  return kOk;
}

bool starts_instruction(const Method& method, jlocation location) {
  const std::span<const uint8_t> code(method.code, method.code_length());
  for (uint32_t bci = 0; bci < code.size() && Instruction::is_well_formed(code, bci);
       bci = Instruction(method.code, bci).next_bci()) {
    if (bci == location) return true;
  }
  return false;
}

template <bool kSets>
jvmtiError change_breakpoint(Mutator& m, Environment& env, jmethodID id, jlocation location) {
  const StoppedWorld world(m);
  if (find_method(id) == nullptr) return JVMTI_ERROR_INVALID_METHODID;
  Method& method = is_obsolete(id) ? *find_method(id) : find_method(id)->current();
  if (!starts_instruction(method, location)) return JVMTI_ERROR_INVALID_LOCATION;
  JVMTI_TRY(change(stops->breakpoints, {&env, &method, static_cast<uint32_t>(location)}, kSets));
  refresh(method, location);
  apply_stops(world);
  return kOk;
}

template <bool kOfWrites, bool kSets>
jvmtiError change_watch(Mutator& m, Environment& env, Class& /*cls*/, Field& member) {
  const StoppedWorld world(m);
  const Watch watch{&env, &member, kOfWrites};
  JVMTI_TRY(change(stops->watches, watch, kSets));
  refresh_everywhere(watch);
  apply_stops(world);
  return kOk;
}

// The instruction has not run, so its operands are still on the stack.
void report_field_use(Mutator& m, Environment& env, Method& method, uint32_t bci, Field& member, bool writes) {
  const BaselineSlots slots{PhysicalFrame(m)};
  const uint32_t value_slots = writes ? slot_count(member.type) : 0;
  const Rooted object(m, member.is_static() ? Ref() : from_slot<Ref>(slots[slots.count() - 1 - value_slots]));
  if (!member.is_static() && object.is_null()) return;
  auto* id = reinterpret_cast<jfieldID>(&member);
  if (!writes) {
    return post_to(m, env, &jvmtiEventCallbacks::FieldAccess, this_thread(m), method, bci, *member.holder,
                   Handle(object), id);
  }
  post_to(m, env, &jvmtiEventCallbacks::FieldModification, this_thread(m), method, bci, *member.holder, Handle(object),
          id, member.descriptor()[0], TypedValue{slots[slots.count() - 1], member.type});
}

}  // namespace

void report_stop(Mutator& m, Method& method, uint32_t bci) {
  for_each_environment([&](Environment& env) {
    if (std::ranges::count(stops->breakpoints, Breakpoint{&env, &method, bci}) != 0 &&
        wants(env, JVMTI_EVENT_BREAKPOINT, &m))
      post_to(m, env, &jvmtiEventCallbacks::Breakpoint, this_thread(m), method, bci);
  });
  const Instruction at(method.code, bci);
  if (stops->watches.empty() || !accesses_field(at.opcode())) return;
  const HiddenSteps hidden(m);
  // If it fails, so will the instruction.
  Field* member = resolve_field(m, *method.version, *method.holder, at.pool_index()).value_or_zero();
  m.take_exception();
  const bool is_static = at.opcode() == Bytecode::k_getstatic || at.opcode() == Bytecode::k_putstatic;
  if (member == nullptr || member->is_static() != is_static) return;
  const bool writes = writes_field(at.opcode());
  for_each_environment([&](Environment& env) {
    if (std::ranges::count(stops->watches, Watch{&env, member, writes}) != 0 &&
        wants(env, writes ? JVMTI_EVENT_FIELD_MODIFICATION : JVMTI_EVENT_FIELD_ACCESS, &m)) {
      report_field_use(m, env, method, bci, *member, writes);
    }
  });
}

void remove_stops_of(Mutator& m, const Environment& env) {
  if (!is_debuggable) return;
  const StoppedWorld world(m);
  remove_breakpoints_if([&](const Breakpoint& each) { return each.env == &env; });
  for (const Watch& watch : std::vector(stops->watches)) {
    if (watch.env == &env && std::erase(stops->watches, watch) != 0) refresh_everywhere(watch);
  }
  apply_stops(world);
}

void place_stops_in_linked(Mutator& m, const Class& cls) {
  bool is_hit = false;
  for (const Watch& watch : stops->watches)
    for_each_hit(cls, watch, [&](Method& /*method*/, uint32_t /*bci*/) { is_hit = true; });
  if (!is_hit) return;
  const StoppedWorld world(m);
  for (const Watch& watch : stops->watches) for_each_hit(cls, watch, &refresh);
  apply_stops(world);
}

void place_stops_in_redefined(const StoppedWorld& world, const Class& cls) {
  remove_breakpoints_if([&](const Breakpoint& each) { return each.method->holder == &cls; });
  for (const Watch& watch : stops->watches) for_each_hit(cls, watch, &refresh);
  apply_stops(world);
}

void add_breakpoint_functions(Table& table) {
  using enum Capability;
  bind<change_breakpoint<true>, kBreakpointEvents>(table.SetBreakpoint);
  bind<change_breakpoint<false>, kBreakpointEvents>(table.ClearBreakpoint);
  bind<change_watch<false, true>, kFieldAccessEvents>(table.SetFieldAccessWatch);
  bind<change_watch<false, false>, kFieldAccessEvents>(table.ClearFieldAccessWatch);
  bind<change_watch<true, true>, kFieldModificationEvents>(table.SetFieldModificationWatch);
  bind<change_watch<true, false>, kFieldModificationEvents>(table.ClearFieldModificationWatch);
}

}  // namespace hearth::jvmti
