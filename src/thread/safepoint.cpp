#include "thread/safepoint.h"

#include "base/backoff.h"
#include "thread/thread_list.h"

namespace hearth {

StoppedWorld::StoppedWorld(Mutator& m) {
  for (;; m.wait_until_released()) {
    auto list = thread_list->lock();
    // Whoever stopped the world has asked this thread to stop too.
    if (list->world_is_stopped) continue;
    list->world_is_stopped = true;
    threads_ = list->threads;
    for (Thread* thread : threads_) {
      if (thread != &m) thread->request(kSafepointRequest);
    }
    break;
  }
  for (const Thread* thread : threads_) {
    for (int round = 0; thread != &m && thread->state != Thread::kSafe; ++round) back_off(round);
  }
}

StoppedWorld::~StoppedWorld() {
  size_t thread_count = 0;
  {
    auto list = thread_list->lock();
    list->world_is_stopped = false;
    thread_count = list->threads.size();
    for (Thread* thread : list->threads) thread->clear(kSafepointRequest);
  }
  if (thread_count > 1) release_stopped_threads();
  world_restarted.notify_all();
}

}  // namespace hearth
