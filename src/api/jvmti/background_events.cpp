// Events about code and collections. The VM reports those where no agent may run, except as JVMTI allows during a
// collection, so a thread of its own passes them on.

#include "api/jvmti/events.h"
#include "api/jvmti/tags.h"
#include "base/events.h"
#include "base/service_thread.h"
#include "codecache/code_cache.h"
#include "runtime/java_threads.h"
#include "thread/physical_frame.h"

namespace hearth::jvmti {
namespace {

using Callbacks = jvmtiEventCallbacks;

struct CodeChange {
  const void* method;
  uintptr_t start;
  size_t size;  // 0 if the code has gone.
};

struct Work {
  std::vector<CodeChange> code;
  bool has_collected = false;
};
constinit Immortal<Guarded<Work, Rank::kLog>> work;
constinit Condition work_added;

void send(Environment& env, const CodeChange& change) {
  auto* id = static_cast<jmethodID>(const_cast<void*>(change.method));
  const auto* start = reinterpret_cast<const void*>(change.start);
  const Callbacks callbacks = env.callbacks;
  if (change.size != 0 && callbacks.CompiledMethodLoad != nullptr && wants(env, JVMTI_EVENT_COMPILED_METHOD_LOAD))
    callbacks.CompiledMethodLoad(&env, id, static_cast<jint>(change.size), start, 0, nullptr, nullptr);
  if (change.size == 0 && callbacks.CompiledMethodUnload != nullptr && wants(env, JVMTI_EVENT_COMPILED_METHOD_UNLOAD))
    callbacks.CompiledMethodUnload(&env, id, start);
}

Work take_work(Mutator& m) {
  const Blocked blocked(m);
  auto locked = work->lock();
  while (locked->code.empty() && !locked->has_collected) locked.wait(work_added);
  return std::exchange(*locked, {});
}

void serve() {
  const InVm vm(attach_os_thread());
  for (Mutator& m = vm.mutator();;) {
    const Work taken = take_work(m);
    for (const CodeChange& change : taken.code)
      NativeScope(m).run([&](JNIEnv* /*jni*/) { for_each_environment([&](Environment& env) { send(env, change); }); });
    if (taken.has_collected) report_freed_objects(m);
  }
}

class Relay final : Sink<Compiled>, Sink<CodeMoved>, Sink<CodeFreed>, Sink<CollectionStarted>, Sink<Collected> {
 public:
  void start() {
    if (!start_service_thread("Hearth Agents", default_os_stack_size(), serve))
      fatal("cannot start a thread for agents");
    Sink<Compiled>::subscribe();
    Sink<CodeMoved>::subscribe();
    Sink<CodeFreed>::subscribe();
    Sink<CollectionStarted>::subscribe();
    Sink<Collected>::subscribe();
  }

 private:
  static void add(const CodeChange& change) {
    if (!anyone_wants(change.size != 0 ? JVMTI_EVENT_COMPILED_METHOD_LOAD : JVMTI_EVENT_COMPILED_METHOD_UNLOAD)) return;
    work->lock()->code.push_back(change);
    work_added.notify_all();
  }

  void on(const Compiled& event) override {
    add({event.method.address, event.code_start, event.code_end - event.code_start});
  }
  void on(const CodeFreed& event) override { add({event.body.method.address, event.body.start, 0}); }
  void on(const CodeMoved& event) override {
    add({event.body.method.address, event.old_start, 0});
    add({event.body.method.address, event.body.start, event.body.size});
  }

  void on(const CollectionStarted& /*event*/) override {
    post_plainly(JVMTI_EVENT_GARBAGE_COLLECTION_START, &Callbacks::GarbageCollectionStart);
  }
  void on(const Collected& /*event*/) override {
    post_plainly(JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, &Callbacks::GarbageCollectionFinish);
    work->lock()->has_collected = true;
    work_added.notify_all();
  }
};
constinit Relay relay;

}  // namespace

void start_background_events() {
  static constinit std::atomic<bool> has_started = false;
  if (!has_started.exchange(true)) relay.start();
}

void replay_code_events(Mutator& m, Environment& env, jvmtiEvent event) {
  std::vector<CodeChange> bodies;
  if (event == JVMTI_EVENT_COMPILED_METHOD_LOAD)
    for_each_body(
        [&](const Body& body) { bodies.push_back({&body.method().identity(), address_of(body.code()), body.size()}); });
  const CodeCacheUsage usage = code_cache_usage();
  NativeScope(m).run([&](JNIEnv* /*jni*/) {
    for (const CodeChange& body : bodies) send(env, body);
    const auto generated = env.callbacks.DynamicCodeGenerated;
    if (event != JVMTI_EVENT_DYNAMIC_CODE_GENERATED || generated == nullptr) return;
    const auto name = [&](const char* text, const uint8_t* start, const uint8_t* end) {
      generated(&env, text, start, static_cast<jint>(end - start));
    };
    name("Stubs", usage.fixed_start, code_map.interpreter_start);
    name("Interpreter", code_map.interpreter_start, code_map.interpreter_end);
    name("Later stubs", code_map.interpreter_end, usage.fixed_start + kFixedCodeCapacity);
  });
}

}  // namespace hearth::jvmti
