// Sleeping and parking, and what one thread does to another.
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "base/events.h"
#include "base/os.h"
#include "heap/access.h"
#include "runtime/exceptions.h"
#include "runtime/java_threads.h"
#include "runtime/strings.h"

namespace hearth {
namespace {

constexpr int64_t kNanosPerMilli = 1'000'000;
// Over a century, and far from overflow.
constexpr int64_t kLongestWait = INT64_MAX / 2;

std::atomic_ref<bool> interrupt_flag(Ref thread) {
  return std::atomic_ref(thread.field<bool>(field::Thread_interrupted.offset));
}

int64_t millis_to_nanos(int64_t millis) { return std::min(millis, kLongestWait / kNanosPerMilli) * kNanosPerMilli; }

void wake(Thread& thread) {
  thread.vm_parker.unpark();
  thread.java_parker.unpark();
}

}  // namespace

Result<void> sleep_thread(Mutator& m, int64_t millis) {
  if (millis < 0) return raise(m, Known::kIllegalArgumentException, "timeout value is negative");
  if (!interrupt_flag(m.java_thread)) {
    const int64_t start = monotonic_nanos();
    const int64_t deadline = start + millis_to_nanos(millis);
    const WaitingStatus status(m, ThreadStatus::kSleeping);
    if (millis == 0) {
      const Blocked blocked(m);
      sched_yield();
    }
    for (int64_t now = monotonic_nanos(); now < deadline && !interrupt_flag(m.java_thread); now = monotonic_nanos()) {
      const Blocked blocked(m);
      m.vm_parker.park(deadline - now);
    }
    if (event_enabled<Slept>()) emit(Slept{start, millis});
  }
  if (!interrupt_flag(m.java_thread).exchange(false)) return {};
  if (m.clear(kAsyncExceptionRequest)) return raise(m, std::exchange(m.async_exception, Ref()));
  return raise(m, Known::kInterruptedException, "sleep interrupted");
}

void park_thread(Mutator& m, bool is_absolute, int64_t time) {
  if (m.java_parker.try_take() || interrupt_flag(m.java_thread) || time < 0) return;
  const bool is_timed = is_absolute || time != 0;
  const int64_t nanos = is_absolute ? millis_to_nanos(time) - wall_clock_nanos() : std::min(time, kLongestWait);
  if (is_timed && nanos <= 0) return;
  const WaitingStatus status(m, is_timed ? ThreadStatus::kTimedParked : ThreadStatus::kParked);
  const int64_t start = event_start<Parked>();
  {
    const Blocked blocked(m);
    m.java_parker.park(is_timed ? nanos : kForever);
  }
  if (start != 0) emit(Parked{start, is_absolute, time});
}

void unpark_thread(Ref thread) {
  with_live_thread(thread, [](Thread& target) { target.java_parker.unpark(); });
}

void interrupt_thread(Ref thread) {
  with_live_thread(thread, [](Thread& target) { wake(target); });
}

void resume_thread(Ref thread) {
  with_live_thread(thread, [](Thread& target) { target.clear(kSuspendRequest); });
}

void suspend_thread(Mutator& m, Handle thread) {
  with_live_thread(*thread, [](Thread& target) { target.request(kSuspendRequest); });
  // Until it has stopped. A thread that suspends itself stops on its way back from being blocked.
  for (bool is_running = true; is_running;) {
    {
      const Blocked blocked(m);
      sched_yield();
    }
    is_running = false;
    with_live_thread(*thread, [&](const Thread& target) {
      is_running = &target != &m && target.state == Thread::kRunning && (target.requests & kSuspendRequest) != 0;
    });
  }
}

Result<void> stop_thread(Mutator& m, Handle thread, Handle throwable) {
  if (throwable.is_null()) return raise(m, Known::kNullPointerException);
  if (*thread == m.java_thread) return raise(m, *throwable);
  const bool is_alive = with_live_thread(*thread, [&](Thread& target) {
    target.async_exception = *throwable;
    target.request(kAsyncExceptionRequest);
    interrupt_flag(*thread) = true;
    wake(target);
  });
  if (!is_alive) set(*thread, field::Thread_stillborn, true);
  return {};
}

void set_native_thread_name(Mutator& m, Ref thread, Ref name) {
  constexpr size_t kLongestName = 15;
  // The first thread's name is the process's.
  if (thread != m.java_thread || name.is_null() || m.os_id == getpid()) return;
  pthread_setname_np(pthread_self(), text_of(name).substr(0, kLongestName).c_str());
}

}  // namespace hearth
