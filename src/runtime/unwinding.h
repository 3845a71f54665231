#pragma once

#include <optional>

#include "thread/frame.h"
#include "thread/thread.h"

namespace hearth {

// Where a stub goes on. It takes the frame pointer and the address from its own exit frame's link.
struct Continuation {
  Slot result;
  uintptr_t stack_pointer;
};

// JVMS 2.10. A failure to resolve a catch type replaces the exception.
std::optional<uint32_t> find_handler(Mutator& m, Method& method, uint32_t bci, Rooted& exception);

// Carries the pending exception from the thread's kThrowing exit frame to its handler, releasing the monitors of the
// frames that it leaves. If this run of frames has none, continues in the entry stub with the exception still pending.
Continuation unwind(Mutator& m);

}  // namespace hearth
