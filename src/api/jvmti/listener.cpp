// The events of the VM's, threads' and classes' lives.

#include "api/jvmti/agents.h"
#include "api/jvmti/breakpoints.h"
#include "api/jvmti/events.h"
#include "model/loader_data.h"
#include "runtime/agent_listener.h"
#include "runtime/class_loading.h"
#include "runtime/debugging.h"
#include "runtime/exceptions.h"
#include "runtime/modules.h"
#include "runtime/upcalls.h"

namespace hearth::jvmti {
namespace {

using Callbacks = jvmtiEventCallbacks;

// Says whether the agent gave other bytes.
bool run_load_hook(Mutator& m, Environment& env, const ClassToTransform& subject, ClassBytes& bytes) {
  const std::string name(subject.name);
  jint new_size = 0;
  unsigned char* new_bytes = nullptr;
  post_to(m, env, &Callbacks::ClassFileLoadHook,
          subject.redefined != nullptr ? Handle(&subject.redefined->mirror) : Handle(), subject.loader.loader_object(),
          subject.name.data() != nullptr ? name.c_str() : nullptr, subject.protection_domain,
          static_cast<jint>(bytes.current().size()), bytes.current().data(), &new_size, &new_bytes);
  if (new_bytes == nullptr) return false;
  std::vector<uint8_t> copy(new_bytes, new_bytes + std::max(new_size, 0));
  std::free(new_bytes);
  env.has(Capability::kRetransform) ? bytes.replace(std::move(copy)) : bytes.replace_for_good(std::move(copy));
  return true;
}

// Code that an agent has added to a named module calls the agent's classes, which are in unnamed ones.
void let_module_read_agents(Mutator& m, const ClassToTransform& subject) {
  static constinit KnownMethod transformed{Known::kModules, "transformedByAgent", "(Ljava/lang/Module;)V"};
  Module* module = named_module_of_package(subject.loader, package_of(subject.name));
  if (module == nullptr || std::atomic_ref(module->reads_agents).exchange(true)) return;
  if (!upcall(m, transformed, Handle(&module->object)).ok()) m.take_exception();
}

class Listener final : public AgentListener {
  void vm_started(Mutator& m) override {
    // Debuggers look these up by name, and take them to be prepared.
    for (const Known id : {Known::kRuntimeException, Known::kNullPointerException, Known::kArithmeticException,
                           Known::kClassCastException}) {
      if (is_debuggable && !initialize_known(m, id).ok()) m.take_exception();
    }
    phase = JVMTI_PHASE_START;
    post(m, JVMTI_EVENT_VM_START, &Callbacks::VMStart);
    for_each_environment([&](Environment& env) {
      if (wants(env, JVMTI_EVENT_DYNAMIC_CODE_GENERATED))
        replay_code_events(m, env, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    });
  }

  void vm_initialized(Mutator& m) override {
    phase = JVMTI_PHASE_LIVE;
    update_tracing(m);
    post(m, JVMTI_EVENT_VM_INIT, &Callbacks::VMInit, this_thread(m));
    thread_started(m);
  }

  void vm_dying(Mutator& m) override {
    static constinit std::atomic<bool> has_died = false;
    if (has_died.exchange(true)) return;
    post(m, JVMTI_EVENT_VM_DEATH, &Callbacks::VMDeath);
    phase = JVMTI_PHASE_DEAD;
    const Blocked blocked(m);
    unload_agents();
  }

  void dump_requested(Mutator& m) override {
    const Blocked blocked(m);
    post_plainly(JVMTI_EVENT_DATA_DUMP_REQUEST, &Callbacks::DataDumpRequest);
  }

  void transform(Mutator& m, const ClassToTransform& subject, ClassBytes& bytes) override {
    bool has_changed = false;
    for (const bool can_retransform : {false, true}) {
      for_each_environment([&](Environment& env) {
        if (env.has(Capability::kRetransform) == can_retransform && (can_retransform || !subject.is_retransformed) &&
            wants(env, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, &m)) {
          has_changed |= run_load_hook(m, env, subject, bytes);
        }
      });
    }
    if (has_changed) let_module_read_agents(m, subject);
  }

  void class_loaded(Mutator& m, Class& cls) override {
    post(m, JVMTI_EVENT_CLASS_LOAD, &Callbacks::ClassLoad, this_thread(m), cls);
  }

  void class_linked(Mutator& m, Class& cls) override {
    place_stops_in_linked(m, cls);
    post(m, JVMTI_EVENT_CLASS_PREPARE, &Callbacks::ClassPrepare, this_thread(m), cls);
  }

  void class_redefined(const StoppedWorld& world, Class& cls) override { place_stops_in_redefined(world, cls); }

  void thread_started(Mutator& m) override {
    update_own_tracing(m);
    post(m, JVMTI_EVENT_THREAD_START, &Callbacks::ThreadStart, this_thread(m));
  }

  void thread_ending(Mutator& m) override { post(m, JVMTI_EVENT_THREAD_END, &Callbacks::ThreadEnd, this_thread(m)); }

  void thread_ended(Mutator& m) override { forget_thread(m); }

  void monitor_event(Mutator& m, MonitorEvent event, Handle object, int64_t detail) override {
    const Handle thread = this_thread(m);
    switch (event) {
      case MonitorEvent::kContended:
        return post(m, JVMTI_EVENT_MONITOR_CONTENDED_ENTER, &Callbacks::MonitorContendedEnter, thread, object);
      case MonitorEvent::kEntered:
        return post(m, JVMTI_EVENT_MONITOR_CONTENDED_ENTERED, &Callbacks::MonitorContendedEntered, thread, object);
      case MonitorEvent::kWaiting:
        return post(m, JVMTI_EVENT_MONITOR_WAIT, &Callbacks::MonitorWait, thread, object, detail);
      case MonitorEvent::kWaited:
        return post(m, JVMTI_EVENT_MONITOR_WAITED, &Callbacks::MonitorWaited, thread, object, detail != 0);
    }
  }

  // A callback that runs out of memory itself is not told.
  void resource_exhausted(Mutator& m, std::string_view what) override {
    static constinit thread_local bool is_reporting = false;
    if (std::exchange(is_reporting, true)) return;
    const jint flags = JVMTI_RESOURCE_EXHAUSTED_OOM_ERROR |
                       (what == kHeapSpace ? JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP : 0) |
                       (what == kNativeThread ? JVMTI_RESOURCE_EXHAUSTED_THREADS : 0);
    post(m, JVMTI_EVENT_RESOURCE_EXHAUSTED, &Callbacks::ResourceExhausted, flags, nullptr, std::string(what).c_str());
    is_reporting = false;
  }
};
constinit Listener listener;

}  // namespace

void start_listening() { agent_listener = &listener; }

}  // namespace hearth::jvmti
