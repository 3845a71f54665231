#pragma once

// A native method runs either through JNI, or as a VmNative: a C++ function that gets a Mutator and the rooted
// arguments with no change of thread state, for the cost of a few pushes. A VmNative may also replace bytecode.

#include <type_traits>
#include <utility>

#include "model/method.h"
#include "model/slot.h"
#include "thread/frame.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// Its result is ignored if it leaves an exception pending.
using VmNative = Slot (*)(Mutator& m, ExitFrame& frame);

// Finds implementations; asked once, at a method's first call. The API layer provides it.
class NativeBinder {
 public:
  // Asked for each native method of the boot loader's classes, and for each of their @IntrinsicCandidate methods.
  // Null if there is none. It wins over RegisterNatives.
  virtual VmNative find_vm_native(Method& method) = 0;
  // The JNI function by its mangled name, or UnsatisfiedLinkError.
  virtual Result<const void*> find_jni_function(Mutator& m, Method& method) = 0;

 protected:
  ~NativeBinder() = default;
};
inline constinit NativeBinder* native_binder = nullptr;

// RegisterNatives, or with null UnregisterNatives.
void set_jni_function(Method& method, const void* function);

namespace detail {

template <class T>
T native_argument(Slot& slot) {
  if constexpr (std::is_same_v<T, Handle>) {
    return Handle(root_in(slot));
  } else {
    return from_slot<T>(slot);
  }
}

template <class T>
T unwrap(T value) {
  return value;
}
template <class T>
T unwrap(Result<T> result) {
  return std::move(result).value_or_zero();
}

template <class R, class... Args, size_t... kIndices>
Slot run_native(R (*function)(Mutator&, Args...), Mutator& m, ExitFrame& frame, std::index_sequence<kIndices...>) {
  if constexpr (std::is_void_v<R> || std::is_same_v<R, Result<void>>) {
    static_cast<void>(function(m, native_argument<Args>(frame.argument(kIndices))...));
    return 0;
  } else {
    return to_slot(unwrap(function(m, native_argument<Args>(frame.argument(kIndices))...)));
  }
}

template <class R, class... Args>
constexpr auto argument_indices(R (*)(Mutator&, Args...)) {
  return std::index_sequence_for<Args...>();
}

}  // namespace detail

// Adapts `R function(Mutator&, arguments...)`. The receiver, if there is one, is the first argument. A reference is
// a Handle (or a Ref, if the function cannot collect); R is a Java type, Ref or void, or a Result of one.
template <auto kFunction>
Slot vm_native(Mutator& m, ExitFrame& frame) {
  return detail::run_native(kFunction, m, frame, detail::argument_indices(kFunction));
}

}  // namespace hearth
