#include "tiering/sampler.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "base/options.h"
#include "base/service_thread.h"
#include "thread/thread.h"
#include "tiering/room.h"

namespace hearth {
namespace {

constexpr int kIdleTicksPerSlowing = 20;
constexpr int kLongestPeriodMillis = 100;

void sample_forever() {
  for (int idle_ticks = 0;;) {
    usleep(1000 * std::min(options().jit.sampling_ms + idle_ticks / kIdleTicksPerSlowing, kLongestPeriodMillis));
    idle_ticks = std::min(idle_ticks + 1, kIdleTicksPerSlowing * kLongestPeriodMillis);
    if (idle_ticks < kIdleTicksPerSlowing) count_calls_if_due();
    for_each_thread([&](Thread& thread) {
      if (thread.state != Thread::kRunning || thread.java_thread.is_null()) return;
      thread.request(kSampleRequest);
      idle_ticks = 0;
    });
  }
}

}  // namespace

void start_sampler() {
  static constinit std::atomic<bool> is_started = false;
  if (!is_started && !is_started.exchange(true))
    is_started = start_service_thread("Hearth Sampler", 128 * kKiB, sample_forever);
}

}  // namespace hearth
