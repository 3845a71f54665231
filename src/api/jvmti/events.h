#pragma once

// Sending events:  post(m, JVMTI_EVENT_CLASS_LOAD, &jvmtiEventCallbacks::ClassLoad, this_thread(m), cls);

#include <tuple>

#include "api/jvmti/binding.h"
#include "model/slot.h"
#include "runtime/native_scope.h"

namespace hearth::jvmti {

constexpr uint64_t bit_of(jvmtiEvent event) { return uint64_t{1} << (event - JVMTI_MIN_EVENT_TYPE_VAL); }

// Whether the environment has a callback for the event, and has enabled it for all threads or for this one, if given.
// The event may be sent in the present phase.
bool wants(const Environment& env, jvmtiEvent event, const Thread* thread = nullptr);
bool anyone_wants(jvmtiEvent event, const Thread* thread = nullptr);

// Traces exactly the threads whose steps or calls are wanted; or does so for the current one, which is new.
void update_tracing(Mutator& m);
void update_own_tracing(Mutator& m);
void forget_thread(Thread& thread);

// Of background_events.cpp: has the events about collections, freed objects and code sent, once one may be wanted.
void start_background_events();
// GenerateEvents.
void replay_code_events(Mutator& m, Environment& env, jvmtiEvent event);

inline Handle this_thread(const Thread& thread) { return Handle(&thread.java_thread); }

// Passed as a jvalue. A reference must be fresh.
struct TypedValue {
  Slot bits;
  BasicType type;
};

template <class T>
auto to_agent(Mutator& m, const T& value) {
  if constexpr (std::is_same_v<T, Handle>) {
    return AnyLocal{make_local(m, *value)};
  } else if constexpr (std::is_same_v<T, Class>) {
    return make_local<jclass>(m, value.mirror);
  } else if constexpr (std::is_same_v<T, Method>) {
    return id_of(value);
  } else if constexpr (std::is_same_v<T, TypedValue>) {
    return value.type == BasicType::kReference ? jvalue{.l = make_local(m, from_slot<Ref>(value.bits))}
                                               : std::bit_cast<jvalue>(value.bits);
  } else {
    return value;
  }
}

// Calls the agent in native state. A Handle or a Class is passed as a local reference, and a Method as its id. What
// the callback throws is dropped.
template <class Callback, class... Args>
void post_to(Mutator& m, Environment& env, Callback jvmtiEventCallbacks::* slot, const Args&... arguments) {
  const Callback callback = env.callbacks.*slot;
  if (callback == nullptr) return;
  const jni::ExceptionSetAside set_aside(m);
  NativeScope scope(m);
  const std::tuple converted{to_agent(m, arguments)...};
  scope.run([&](JNIEnv* jni) { std::apply([&](const auto&... each) { callback(&env, jni, each...); }, converted); });
  m.take_exception();
}

template <class Callback, class... Args>
void post(Mutator& m, jvmtiEvent event, Callback jvmtiEventCallbacks::* slot, const Args&... arguments) {
  for_each_environment([&](Environment& env) {
    if (wants(env, event, &m)) post_to(m, env, slot, arguments...);
  });
}

// For the callbacks that get no JNIEnv. The thread is in whatever state the callback expects.
template <class Callback, class... Args>
void post_plainly(jvmtiEvent event, Callback jvmtiEventCallbacks::* slot, const Args&... arguments) {
  for_each_environment([&](Environment& env) {
    const Callback callback = env.callbacks.*slot;
    if (callback != nullptr && wants(env, event)) callback(&env, arguments...);
  });
}

}  // namespace hearth::jvmti
