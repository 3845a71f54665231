#pragma once

#include <vector>

#include "base/lock.h"

namespace hearth {

class Thread;

// Shared by attachment and safepoints.
struct ThreadList {
  std::vector<Thread*> threads;
  bool world_is_stopped = false;
};
extern constinit Immortal<Guarded<ThreadList, Rank::kThreads>> thread_list;
// Notified when the world starts again.
extern constinit Condition world_restarted;

// Wakes the threads in Thread::wait_until_released, which then look at their requests again.
void release_stopped_threads();

}  // namespace hearth
