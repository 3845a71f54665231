// A jobject is the address of a root, with its kind in the low two bits. Null stands for null.
#pragma once

#include <jni.h>

#include <type_traits>

#include "model/known.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

enum class HandleKind : uintptr_t { kLocal = 0, kWeak = 1, kGlobal = 2 };
inline constexpr uintptr_t kHandleKindMask = 3;

inline HandleKind kind_of(jobject handle) { return static_cast<HandleKind>(address_of(handle) & kHandleKindMask); }
inline Ref* root_of(jobject handle) { return reinterpret_cast<Ref*>(address_of(handle) & ~kHandleKindMask); }
inline jobject encode(const Ref* root, HandleKind kind) {
  return reinterpret_cast<jobject>(address_of(root) | raw(kind));
}

// The thread is running for all of these.
inline Handle handle_of(jobject handle) { return handle == nullptr ? Handle() : Handle(root_of(handle)); }
inline Ref decode(jobject handle) { return handle == nullptr ? Ref() : *root_of(handle); }
inline Class& class_of(jclass mirror) { return class_of_mirror(*root_of(mirror)); }

template <class T = jobject>
T make_local(Thread& thread, Ref object) {
  return object.is_null() ? nullptr : static_cast<T>(encode(thread.local_refs.add(object), HandleKind::kLocal));
}

// A local reference that converts to whichever jobject type is wanted.
struct AnyLocal {
  jobject handle;

  template <class T>
  operator T*() const {  // NOLINT(google-explicit-constructor)
    return static_cast<T*>(handle);
  }
};

namespace detail {

template <class T>
auto to_native(Mutator& m, T value) {
  if constexpr (std::is_same_v<T, Ref>) {
    return AnyLocal{make_local(m, value)};
  } else if constexpr (std::is_same_v<T, Class*>) {
    return AnyLocal{value == nullptr ? nullptr : make_local(m, value->mirror)};
  } else {
    return value;
  }
}

template <class T>
auto to_native(Mutator& m, Result<T> result) {
  if constexpr (!std::is_void_v<T>) return to_native(m, std::move(result).value_or_zero());
}

}  // namespace detail

// Runs `body(Mutator&)` for a caller in native code. It returns a value or a Result of one: a Ref or a Class* becomes a
// local reference, and an exception gives zero and stays pending.
template <class Body>
auto in_vm(Thread& thread, const Body& body) {
  const InVm vm(thread);
  if constexpr (std::is_void_v<decltype(body(vm.mutator()))>) {
    body(vm.mutator());
  } else {
    return detail::to_native(vm.mutator(), body(vm.mutator()));
  }
}

template <class Body>
auto in_vm(JNIEnv* env, const Body& body) {
  return in_vm(Thread::from_jni(env), body);
}

}  // namespace hearth
