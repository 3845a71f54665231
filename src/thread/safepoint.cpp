#include "thread/safepoint.h"

#include <sched.h>
#include <unistd.h>

#include "thread/thread_list.h"

namespace hearth {
namespace {

constexpr int kSpins = 200;
constexpr int kYields = 2000;
constexpr int kSleepMicros = 50;

void wait_until_safe(const Thread& thread) {
  for (int round = 0; thread.state != Thread::kSafe; ++round) {
    if (round < kSpins) {
      __builtin_ia32_pause();
    } else if (round < kSpins + kYields) {
      sched_yield();
    } else {
      usleep(kSleepMicros);
    }
  }
}

}  // namespace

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
    if (thread != &m) wait_until_safe(*thread);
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
