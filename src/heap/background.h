#pragma once

// The collector's own thread, which works while the program runs and never during a collection.

namespace hearth {

// Has the thread, which starts on first need, call `work` once. If the system has no thread to give, nothing happens.
void work_in_background(void (*work)());
// For `work`, which then returns soon.
bool background_must_stop();
// Returns once `work` has, or once it is sure not to start.
void stop_background_work();

}  // namespace hearth
