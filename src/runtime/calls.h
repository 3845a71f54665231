#pragma once

// Calls from C++ into Java. Reference arguments may be unrooted: nothing moves before the callee has them.

#include <array>
#include <span>
#include <type_traits>

#include "model/method.h"
#include "model/slot.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// The stub that makes an entry frame. There are never fewer than kRegisterArguments readable slots.
using EntryStub = Slot (*)(Thread* thread, Method* method, const Slot* arguments, size_t count);
inline constinit EntryStub entry_stub = nullptr;

// Runs exactly this method: no selection, and no class initialization. The receiver is the first argument.
// No exception may be pending.
Result<Slot> call_with_slots(Mutator& m, Method& method, std::span<const Slot> arguments);

template <class R = void, class... Args>
Result<R> call(Mutator& m, Method& method, const Args&... arguments) {
  const std::array<Slot, sizeof...(Args)> slots{to_slot(arguments)...};
  [[maybe_unused]] const Slot result = TRY(call_with_slots(m, method, slots));
  if constexpr (std::is_void_v<R>) {
    return {};
  } else {
    return from_slot<R>(result);
  }
}

}  // namespace hearth
