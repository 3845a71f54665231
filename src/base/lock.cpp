#include "base/lock.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <ctime>

#include "base/bits.h"

namespace hearth {
namespace {

constexpr int kSpinsBeforeSleep = 100;
constexpr int64_t kNanosPerSecond = 1'000'000'000;

thread_local uint32_t held_ranks = 0;

}  // namespace

bool futex_wait(std::atomic<uint32_t>& word, uint32_t expected, int64_t timeout_nanos) {
  const timespec timeout{timeout_nanos / kNanosPerSecond, timeout_nanos % kNanosPerSecond};
  return syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, timeout_nanos == kForever ? nullptr : &timeout) == 0 ||
         errno != ETIMEDOUT;
}

void futex_wake_one(std::atomic<uint32_t>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1); }

void futex_wake_all(std::atomic<uint32_t>& word) { syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX); }

void Mutex::lock_contended() {
  for (int spin = 0; spin < kSpinsBeforeSleep; ++spin) {
    uint32_t expected = kFree;
    if (state_.load(std::memory_order_relaxed) == kFree && state_.compare_exchange_weak(expected, kHeld)) return;
    __builtin_ia32_pause();
  }
  while (state_.exchange(kContended, std::memory_order_acquire) != kFree) futex_wait(state_, kContended);
}

void Mutex::note_acquired() const {
  if (held_ranks >> raw(rank_) != 0) fatal("lock of rank {} taken while holding ranks {:#b}", raw(rank_), held_ranks);
  held_ranks |= 1U << raw(rank_);
}

void Mutex::note_released() const { held_ranks &= ~(1U << raw(rank_)); }

bool Condition::wait(Mutex& held, int64_t timeout_nanos) {
  ++waiters_;
  const uint32_t seen = sequence_.load();
  held.unlock();
  const bool in_time = futex_wait(sequence_, seen, timeout_nanos);
  --waiters_;
  held.lock();
  return in_time;
}

void Condition::notify_all() {
  ++sequence_;
  if (waiters_.load() != 0) futex_wake_all(sequence_);
}

void Parker::park(int64_t timeout_nanos) {
  uint32_t expected = kEmpty;
  if (state_.compare_exchange_strong(expected, kSleeping)) futex_wait(state_, kSleeping, timeout_nanos);
  state_.exchange(kEmpty);
}

}  // namespace hearth
