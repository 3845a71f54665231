#pragma once

namespace hearth {

// Gives this thread an alternate stack for signal handlers, unless it has one, so that a fault is reported even when
// the thread's own stack has run out.
void add_signal_stack();
void remove_signal_stack();

}  // namespace hearth
