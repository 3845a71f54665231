// Which environment wants which event from which thread.

#include "api/jvmti/events.h"

#include <cstring>
#include <map>

#include "runtime/debugging.h"

namespace hearth {

// What each environment keeps for one thread.
struct AgentThread {
  struct Entry {
    uint64_t events = 0;
    void* storage = nullptr;
  };
  std::map<const jvmti::Environment*, Entry> entries;
};

namespace jvmti {
namespace {

template <class... Each>
constexpr uint64_t bits_of(Each... events) {
  return (... | bit_of(events));
}

constexpr uint64_t kOnlyForAllThreads =
    bits_of(JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_START, JVMTI_EVENT_VM_DEATH, JVMTI_EVENT_THREAD_START,
            JVMTI_EVENT_COMPILED_METHOD_LOAD, JVMTI_EVENT_COMPILED_METHOD_UNLOAD, JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
            JVMTI_EVENT_DATA_DUMP_REQUEST);
constexpr uint64_t kSentFromStart =
    bits_of(JVMTI_EVENT_VM_START, JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK,
            JVMTI_EVENT_CLASS_LOAD, JVMTI_EVENT_CLASS_PREPARE, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
constexpr uint64_t kTraced = bits_of(JVMTI_EVENT_SINGLE_STEP, JVMTI_EVENT_METHOD_ENTRY, JVMTI_EVENT_METHOD_EXIT);
constexpr uint64_t kSentInBackground =
    bits_of(JVMTI_EVENT_COMPILED_METHOD_LOAD, JVMTI_EVENT_COMPILED_METHOD_UNLOAD, JVMTI_EVENT_GARBAGE_COLLECTION_START,
            JVMTI_EVENT_GARBAGE_COLLECTION_FINISH);

// Guards every Thread::agent_state.
constinit Mutex threads_mutex{Rank::kService};

// Nothing if there is no such event.
std::optional<Capability> capability_for(jvmtiEvent event) {
  using enum Capability;
  switch (event) {
    case JVMTI_EVENT_VM_INIT ... JVMTI_EVENT_VM_START:
    case JVMTI_EVENT_DYNAMIC_CODE_GENERATED:
    case JVMTI_EVENT_DATA_DUMP_REQUEST:
    case JVMTI_EVENT_RESOURCE_EXHAUSTED: return kNone;
    case JVMTI_EVENT_EXCEPTION:
    case JVMTI_EVENT_EXCEPTION_CATCH: return kExceptionEvents;
    case JVMTI_EVENT_SINGLE_STEP: return kSingleStepEvents;
    case JVMTI_EVENT_FRAME_POP: return kFramePopEvents;
    case JVMTI_EVENT_BREAKPOINT: return kBreakpointEvents;
    case JVMTI_EVENT_FIELD_ACCESS: return kFieldAccessEvents;
    case JVMTI_EVENT_FIELD_MODIFICATION: return kFieldModificationEvents;
    case JVMTI_EVENT_METHOD_ENTRY: return kMethodEntryEvents;
    case JVMTI_EVENT_METHOD_EXIT: return kMethodExitEvents;
    case JVMTI_EVENT_NATIVE_METHOD_BIND: return kNativeBindEvents;
    case JVMTI_EVENT_COMPILED_METHOD_LOAD:
    case JVMTI_EVENT_COMPILED_METHOD_UNLOAD: return kCompiledMethodEvents;
    case JVMTI_EVENT_MONITOR_WAIT ... JVMTI_EVENT_MONITOR_CONTENDED_ENTERED: return kMonitorEvents;
    case JVMTI_EVENT_GARBAGE_COLLECTION_START:
    case JVMTI_EVENT_GARBAGE_COLLECTION_FINISH: return kCollectionEvents;
    case JVMTI_EVENT_OBJECT_FREE: return kObjectFreeEvents;
    case JVMTI_EVENT_VM_OBJECT_ALLOC: return kVmAllocationEvents;
    case JVMTI_EVENT_SAMPLED_OBJECT_ALLOC: return kSampledAllocationEvents;
    default: return std::nullopt;
  }
}

bool has_callback(const Environment& env, jvmtiEvent event) {
  return reinterpret_cast<void* const*>(&env.callbacks)[event - JVMTI_MIN_EVENT_TYPE_VAL] != nullptr;
}

jvmtiError with_entry(const Environment& env, JavaThread thread, FunctionRef<void(AgentThread::Entry&)> use) {
  const bool is_alive = with_live_thread(*thread, [&](Thread& record) {
    const LockGuard guard(threads_mutex);
    if (record.agent_state == nullptr) record.agent_state = new AgentThread;
    use(record.agent_state->entries[&env]);
  });
  return is_alive ? kOk : JVMTI_ERROR_THREAD_NOT_ALIVE;
}

void trace_as_wanted(Thread& thread) {
  set_tracing(thread, anyone_wants(JVMTI_EVENT_SINGLE_STEP, &thread),
              anyone_wants(JVMTI_EVENT_METHOD_ENTRY, &thread) || anyone_wants(JVMTI_EVENT_METHOD_EXIT, &thread));
}

jvmtiError enable_for_thread(Mutator& m, Environment& env, bool enables, uint64_t bit, JavaThread thread) {
  if ((bit & kOnlyForAllThreads) != 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  env.events_of_threads |= bit;
  JVMTI_TRY(
      with_entry(env, thread, [&](auto& entry) { entry.events = enables ? entry.events | bit : entry.events & ~bit; }));
  if ((bit & kTraced) == 0) return kOk;
  return with_stopped(m, thread, [](Thread& record) {
    trace_as_wanted(record);
    return kOk;
  });
}

jvmtiError set_notification_mode(Environment& env, jvmtiEventMode mode, jvmtiEvent event, jthread thread) {
  const std::optional<Capability> needed = capability_for(event);
  if (!needed) return JVMTI_ERROR_INVALID_EVENT_TYPE;
  const bool enables = mode == JVMTI_ENABLE;
  if (enables && !env.has(*needed)) return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
  const uint64_t bit = bit_of(event);
  if (enables && (bit & kSentInBackground) != 0) start_background_events();
  if (thread != nullptr) return call<enable_for_thread>(&env, enables, bit, thread);
  enables ? env.events |= bit : env.events &= ~bit;
  return (bit & kTraced) != 0 ? in_vm_if_started(&update_tracing) : kOk;
}

jvmtiError set_notification_mode_of(jvmtiEnv* env, jvmtiEventMode mode, jvmtiEvent event, jthread thread, ...) {
  return call<set_notification_mode>(env, mode, event, thread);
}

jvmtiError set_callbacks(Environment& env, const jvmtiEventCallbacks* given, jint size) {
  if (size < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  jvmtiEventCallbacks callbacks{};
  if (given != nullptr) std::memcpy(&callbacks, given, std::min<size_t>(size, sizeof callbacks));
  env.callbacks = callbacks;
  return ((env.events | env.events_of_threads) & kTraced) != 0 ? in_vm_if_started(&update_tracing) : kOk;
}

jvmtiError generate_events(Mutator& m, Environment& env, jvmtiEvent event) {
  if (event != JVMTI_EVENT_COMPILED_METHOD_LOAD && event != JVMTI_EVENT_DYNAMIC_CODE_GENERATED)
    return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  if (event == JVMTI_EVENT_COMPILED_METHOD_LOAD && !env.has(Capability::kCompiledMethodEvents))
    return JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
  if (wants(env, event)) replay_code_events(m, env, event);
  return kOk;
}

jvmtiError get_thread_storage(Mutator& /*m*/, Environment& env, JavaThread thread, void*& out) {
  return with_entry(env, thread, [&](const auto& entry) { out = entry.storage; });
}

jvmtiError set_thread_storage(Mutator& /*m*/, Environment& env, JavaThread thread, const void* data) {
  return with_entry(env, thread, [&](auto& entry) { entry.storage = const_cast<void*>(data); });
}

}  // namespace

bool wants(const Environment& env, jvmtiEvent event, const Thread* thread) {
  const uint64_t bit = bit_of(event);
  if (((env.events | env.events_of_threads) & bit) == 0 || !has_callback(env, event)) return false;
  if (phase != JVMTI_PHASE_LIVE && (phase != JVMTI_PHASE_START || (bit & kSentFromStart) == 0)) return false;
  if ((env.events & bit) != 0) return true;
  if (thread == nullptr) return false;
  const LockGuard guard(threads_mutex);
  return thread->agent_state != nullptr && (thread->agent_state->entries[&env].events & bit) != 0;
}

bool anyone_wants(jvmtiEvent event, const Thread* thread) {
  bool is_wanted = false;
  for_each_environment([&](const Environment& env) { is_wanted = is_wanted || wants(env, event, thread); });
  return is_wanted;
}

void update_tracing(Mutator& m) {
  if (!is_debuggable) return;
  const StoppedWorld world(m);
  for (Thread* thread : world.threads()) {
    if (thread->java_thread) trace_as_wanted(*thread);
  }
}

void update_own_tracing(Mutator& m) {
  if (is_debuggable) trace_as_wanted(m);
}

void forget_thread(Thread& thread) {
  const LockGuard guard(threads_mutex);
  delete std::exchange(thread.agent_state, nullptr);
}

void add_event_functions(Table& table) {
  table.SetEventNotificationMode = set_notification_mode_of;
  bind<set_callbacks>(table.SetEventCallbacks);
  bind<generate_events>(table.GenerateEvents);
  bind<get_thread_storage>(table.GetThreadLocalStorage);
  bind<set_thread_storage>(table.SetThreadLocalStorage);
}

}  // namespace jvmti
}  // namespace hearth
