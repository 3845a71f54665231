// The events that only a debuggable VM sends.

#include "api/jvmti/breakpoints.h"
#include "api/jvmti/events.h"
#include "runtime/debugging.h"

namespace hearth::jvmti {
namespace {

using Callbacks = jvmtiEventCallbacks;

class Listener final : public DebuggerListener {
  void method_entered(Mutator& m, Method& method) override {
    post(m, JVMTI_EVENT_METHOD_ENTRY, &Callbacks::MethodEntry, this_thread(m), method);
  }

  void stepped(Mutator& m, Method& method, uint32_t bci) override {
    post(m, JVMTI_EVENT_SINGLE_STEP, &Callbacks::SingleStep, this_thread(m), method, bci);
  }

  void reached_stop(Mutator& m, Method& method, uint32_t bci) override { report_stop(m, method, bci); }

  void method_exited(Mutator& m, Method& method, std::optional<Slot> result, Handle object) override {
    for_each_environment([&](Environment& env) {
      if (!wants(env, JVMTI_EVENT_METHOD_EXIT, &m)) return;
      const TypedValue value{object.is_null() ? result.value_or(0) : to_slot(object), method.result};
      post_to(m, env, &Callbacks::MethodExit, this_thread(m), method, !result, value);
    });
  }

  void frame_popped(Mutator& m, const void* watcher, Method& method, bool by_exception) override {
    for_each_environment([&](Environment& env) {
      if (&env == watcher && wants(env, JVMTI_EVENT_FRAME_POP, &m))
        post_to(m, env, &Callbacks::FramePop, this_thread(m), method, by_exception);
    });
  }

  bool wants_exceptions(const Thread& thread) override {
    return anyone_wants(JVMTI_EVENT_EXCEPTION, &thread) || anyone_wants(JVMTI_EVENT_EXCEPTION_CATCH, &thread);
  }

  void exception_thrown(Mutator& m, Handle exception, Method* catcher, uint32_t handler_bci) override {
    const FrameCursor top(m);
    post(m, JVMTI_EVENT_EXCEPTION, &Callbacks::Exception, this_thread(m), top.method(), top.bci(), exception,
         catcher != nullptr ? id_of(*catcher) : nullptr, handler_bci);
  }

  void exception_caught(Mutator& m, Handle exception, Method& catcher, uint32_t handler_bci) override {
    post(m, JVMTI_EVENT_EXCEPTION_CATCH, &Callbacks::ExceptionCatch, this_thread(m), catcher, handler_bci, exception);
  }
};
constinit Listener listener;

}  // namespace

void become_debuggable() {
  is_debuggable = true;
  debugger_listener = &listener;
}

}  // namespace hearth::jvmti
