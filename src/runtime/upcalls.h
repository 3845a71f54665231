#pragma once

// Calls of class-library methods that the VM knows by name:
//   static constinit KnownMethod add_class{Known::kClassLoader, "addClass", "(Ljava/lang/Class;)V"};
//   TRY(upcall(m, add_class, loader, cls));

#include <array>
#include <span>
#include <type_traits>

#include "model/known.h"
#include "model/slot.h"
#include "runtime/calls.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

struct KnownMethod {
  Known holder;
  const char* name;
  const char* descriptor;
  Method* found = nullptr;  // Set once the holder is initialized.
};

// Loads and initializes the holder. A library without the method is fatal.
Result<Method*> find_known_method(Mutator& m, KnownMethod& method);

// Selects by the receiver, which is not null, if the method is virtual. Nothing moves before the callee runs.
Result<Slot> call_selected(Mutator& m, Method& resolved, std::span<const Slot> arguments);

// The mirror, which never moves.
inline Slot to_slot(const Class& cls) { return to_slot(cls.mirror); }

// An argument is a Handle, a Rooted, a Class (for its mirror) or a primitive.
template <class R = void, class... Args>
Result<R> upcall(Mutator& m, KnownMethod& method, const Args&... arguments) {
  static_assert(!(std::is_same_v<Args, Ref> || ...), "finding the method may collect");
  Method* resolved = TRY(find_known_method(m, method));
  const std::array<Slot, sizeof...(Args)> slots{to_slot(arguments)...};
  [[maybe_unused]] const Slot result = TRY(call_selected(m, *resolved, slots));
  if constexpr (std::is_void_v<R>) {
    return {};
  } else {
    return from_slot<R>(result);
  }
}

// An instance of the initialized class, with no constructor run.
Result<Ref> allocate_known(Mutator& m, Known id);

// `new Holder(arguments...)`.
template <class... Args>
Result<Ref> construct(Mutator& m, KnownMethod& constructor, const Args&... arguments) {
  const Rooted object(m, TRY(allocate_known(m, constructor.holder)));
  TRY(upcall(m, constructor, object, arguments...));
  return *object;
}

}  // namespace hearth
