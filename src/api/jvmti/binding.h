#pragma once

// Turns a C++ function into one of JVMTI's:
//
//   jvmtiError is_interface(Mutator& m, Environment& env, Class& cls, jboolean& out);
//   bind<is_interface>(table.IsInterface);
//
// One that takes a Mutator runs in the VM, on an attached thread, from the start phase on. Any other runs on any thread
// in any phase. The type of a parameter says what is checked:
//   Class&       a jclass
//   Method&      a jmethodID; it gives the record that has the method's attributes
//   Field&       a jfieldID
//   Handle       a jobject that is not null
//   JavaThread   a jthread, or null for the current one
//   T&           a pointer that is not null

#include <algorithm>
#include <cstdlib>
#include <span>
#include <string_view>

#include "api/jni/table.h"
#include "api/jvmti/environment.h"
#include "thread/safepoint.h"

namespace hearth::jvmti {

inline constexpr jvmtiError kOk = JVMTI_ERROR_NONE;

// Returns an error.
#define JVMTI_TRY(...) \
  if (const jvmtiError try_error = (__VA_ARGS__); try_error != kOk) return try_error

struct JavaThread : Handle {};

// A version that is no longer current has an id of its own, which stays valid while a frame runs it.
jmethodID id_of(const Method& method);
bool is_obsolete(jmethodID id);
// The identity or the obsolete version; null if the id is not valid, or its class has been unloaded.
Method* find_method(jmethodID id);
bool is_instance(jobject object, Known type);
// Whether the current thread may call a function that needs the VM.
jvmtiError check_caller();

// As GetThreadState gives it.
jint state_of(Ref thread);
// Runs `use` while the thread cannot move.
jvmtiError with_stopped(Mutator& m, JavaThread thread, FunctionRef<jvmtiError(Thread&)> use);
// For a function that may also be called before there is a VM; `action` is left out then.
jvmtiError in_vm_if_started(FunctionRef<void(Mutator&)> action);

// Results. What is allocated, the agent frees with Deallocate.
template <class T, class Out>
jvmtiError give(const T& value, Out& out) {
  out = static_cast<Out>(value);
  return kOk;
}
template <class T>
T* allocate(size_t count) {
  void* memory = std::calloc(std::max<size_t>(count, 1), sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  if (memory == nullptr) fatal("out of native memory: cannot allocate {} elements for an agent", count);
  return static_cast<T*>(memory);
}
// Null for an absent text.
char* copy_text(std::string_view text);
template <class Range, class T, class Convert>
jvmtiError give_array(const Range& source, jint& count, T*& out, const Convert& convert) {
  count = static_cast<jint>(std::size(source));
  T* next = out = allocate<T>(count);
  for (auto&& each : source) *next++ = convert(each);
  return kOk;
}
template <class T>
jvmtiError give_objects(Mutator& m, std::span<const Ref> objects, jint& count, T*& out) {
  return give_array(objects, count, out, [&](Ref object) { return make_local<T>(m, object); });
}

namespace detail {

template <class Parameter, class Given>
jvmtiError check(Given given) {
  if constexpr (std::is_same_v<Parameter, Class&>) {
    return is_instance(given, Known::kClass) ? kOk : JVMTI_ERROR_INVALID_CLASS;
  } else if constexpr (std::is_same_v<Parameter, Method&>) {
    return find_method(given) != nullptr ? kOk : JVMTI_ERROR_INVALID_METHODID;
  } else if constexpr (std::is_same_v<Parameter, Field&>) {
    return given != nullptr ? kOk : JVMTI_ERROR_INVALID_FIELDID;
  } else if constexpr (std::is_same_v<Parameter, Handle>) {
    return decode(given) ? kOk : JVMTI_ERROR_INVALID_OBJECT;
  } else if constexpr (std::is_same_v<Parameter, JavaThread>) {
    const bool is_valid =
        given != nullptr ? is_instance(given, Known::kThread) : !Thread::current()->java_thread.is_null();
    return is_valid ? kOk : JVMTI_ERROR_INVALID_THREAD;
  } else if constexpr (std::is_reference_v<Parameter>) {
    return given != nullptr ? kOk : JVMTI_ERROR_NULL_POINTER;
  } else {
    return kOk;
  }
}

template <class Parameter, class Given>
Parameter convert(Given given) {
  if constexpr (std::is_same_v<Parameter, Class&>) {
    return class_of(given);
  } else if constexpr (std::is_same_v<Parameter, Method&>) {
    return is_obsolete(given) ? *find_method(given) : find_method(given)->declaration();
  } else if constexpr (std::is_same_v<Parameter, Field&>) {
    return jni::field_of(given);
  } else if constexpr (std::is_same_v<Parameter, Handle>) {
    return handle_of(given);
  } else if constexpr (std::is_same_v<Parameter, JavaThread>) {
    return {given != nullptr ? handle_of(given) : Handle(&Thread::current()->java_thread)};
  } else if constexpr (std::is_reference_v<Parameter>) {
    return *given;
  } else {
    return given;
  }
}

template <class... Parameters, class... Given>
jvmtiError check_all(Given... given) {
  jvmtiError error = kOk;
  static_cast<void>((... && ((error = check<Parameters>(given)) == kOk)));
  return error;
}

template <class... Parameters, class... Given>
jvmtiError run(jvmtiError (*function)(Environment&, Parameters...), Environment& env, Given... given) {
  JVMTI_TRY(check_all<Parameters...>(given...));
  return function(env, convert<Parameters>(given)...);
}

template <class... Parameters, class... Given>
jvmtiError run(jvmtiError (*function)(Mutator&, Environment&, Parameters...), Environment& env, Given... given) {
  JVMTI_TRY(check_caller());
  const InVm vm(*Thread::current());
  const jni::ExceptionSetAside set_aside(vm.mutator());
  JVMTI_TRY(check_all<Parameters...>(given...));
  return function(vm.mutator(), env, convert<Parameters>(given)...);
}

}  // namespace detail

template <auto kFunction, Capability kNeeded = Capability::kNone, class... Given>
jvmtiError call(jvmtiEnv* given_env, Given... given) {
  auto* env = static_cast<Environment*>(given_env);
  if (env == nullptr || env->is_disposed) return JVMTI_ERROR_INVALID_ENVIRONMENT;
  return env->has(kNeeded) ? detail::run(kFunction, *env, given...) : JVMTI_ERROR_MUST_POSSESS_CAPABILITY;
}

template <auto kFunction, Capability kNeeded = Capability::kNone, class... Given>
void bind(jvmtiError (*&slot)(jvmtiEnv*, Given...)) {
  slot = &call<kFunction, kNeeded, Given...>;
}

}  // namespace hearth::jvmti
