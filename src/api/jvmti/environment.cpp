// Environments and their capabilities.

#include "api/jvmti/environment.h"

#include <cstring>

#include "api/jvmti/agents.h"
#include "api/jvmti/binding.h"
#include "api/jvmti/breakpoints.h"
#include "api/jvmti/events.h"
#include "runtime/debugging.h"

namespace hearth::jvmti {
namespace {

using enum Capability;

constexpr uint64_t kNeverOffered =
    set_of(kVmAllocationEvents, kNativeBindEvents, kEarlyVmStart, kEarlyClassHookEvents, kSampledAllocationEvents);
// These change the code that the VM generates, so one of them must be asked for before it starts.
constexpr uint64_t kOfDebuggers =
    set_of(kFieldModificationEvents, kFieldAccessEvents, kPopFrame, kLocalVariables, kSingleStepEvents,
           kExceptionEvents, kFramePopEvents, kBreakpointEvents, kMethodEntryEvents, kMethodExitEvents, kEarlyReturn);

uint64_t potential_capabilities() {
  const uint64_t offered = (set_of(kNone) - 1) & ~kNeverOffered;
  return phase == JVMTI_PHASE_ONLOAD || is_debuggable ? offered : offered & ~kOfDebuggers;
}

uint64_t bits_of(const jvmtiCapabilities& capabilities) {
  uint64_t bits = 0;
  std::memcpy(&bits, &capabilities, sizeof bits);
  return bits & (set_of(kNone) - 1);
}

jvmtiError give_capabilities(uint64_t bits, jvmtiCapabilities& out) {
  bits &= ~set_of(kNone);
  out = {};
  std::memcpy(&out, &bits, sizeof bits);
  return kOk;
}

jvmtiError get_potential_capabilities(Environment& /*env*/, jvmtiCapabilities& out) {
  return give_capabilities(potential_capabilities(), out);
}

jvmtiError get_capabilities(Environment& env, jvmtiCapabilities& out) {
  return give_capabilities(env.capabilities, out);
}

jvmtiError add_capabilities(Environment& env, const jvmtiCapabilities& wanted) {
  if ((bits_of(wanted) & ~potential_capabilities()) != 0) return JVMTI_ERROR_NOT_AVAILABLE;
  if ((bits_of(wanted) & kOfDebuggers) != 0 && !is_debuggable) become_debuggable();
  env.capabilities |= bits_of(wanted);
  return kOk;
}

jvmtiError relinquish_capabilities(Environment& env, const jvmtiCapabilities& unwanted) {
  env.capabilities &= ~bits_of(unwanted);
  return kOk;
}

jvmtiError dispose(Environment& env) {
  env.is_disposed = true;
  return in_vm_if_started([&](Mutator& m) {
    remove_stops_of(m, env);
    update_tracing(m);
  });
}

jvmtiError get_storage(Environment& env, void*& out) { return give(env.storage.load(), out); }

jvmtiError set_storage(Environment& env, const void* data) {
  env.storage = const_cast<void*>(data);
  return kOk;
}

Table make_table() {
  // Whatever is left out needs a capability that is never offered.
  using Refuse = jvmtiError (*)();
  std::array<Refuse, sizeof(Table) / sizeof(Refuse)> refusals{};
  refusals.fill([] { return JVMTI_ERROR_MUST_POSSESS_CAPABILITY; });
  auto table = std::bit_cast<Table>(refusals);
  bind<get_potential_capabilities>(table.GetPotentialCapabilities);
  bind<get_capabilities>(table.GetCapabilities);
  bind<add_capabilities>(table.AddCapabilities);
  bind<relinquish_capabilities>(table.RelinquishCapabilities);
  bind<dispose>(table.DisposeEnvironment);
  bind<get_storage>(table.GetEnvironmentLocalStorage);
  bind<set_storage>(table.SetEnvironmentLocalStorage);
  for (const auto add : {add_breakpoint_functions, add_class_functions, add_event_functions, add_frame_functions,
                         add_heap_walk_functions, add_member_functions, add_module_functions, add_monitor_functions,
                         add_raw_monitor_functions, add_redefinition_functions, add_system_functions, add_tag_functions,
                         add_thread_functions}) {
    add(table);
  }
  return table;
}

}  // namespace

bool is_jvmti_version(int version) {
  return (version & JVMTI_VERSION_MASK_INTERFACE_TYPE) == JVMTI_VERSION_INTERFACE_JVMTI;
}

void* new_environment(int version) {
  const int major = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
  const int minor = (version & JVMTI_VERSION_MASK_MINOR) >> JVMTI_VERSION_SHIFT_MINOR;
  if (major == 1 ? minor > 2 : major < 9 || (version & ~JVMTI_VERSION_MASK_MICRO) > JVMTI_VERSION) return nullptr;
  static const Table table = make_table();
  auto* made = new Environment;
  made->functions = &table;
  start_listening();
  std::atomic<Environment*>* link = &first_environment;
  for (Environment* found = nullptr; !link->compare_exchange_strong(found, made); found = nullptr) link = &found->next;
  return static_cast<jvmtiEnv*>(made);
}

std::vector<std::string> native_method_prefixes() {
  std::vector<std::string> all;
  for_each_environment([&](Environment& env) {
    const auto own = env.native_prefixes.lock();
    all.insert(all.end(), own->begin(), own->end());
  });
  return all;
}

}  // namespace hearth::jvmti
