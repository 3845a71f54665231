#pragma once

// A Mutex is never held across anything that can reach a safepoint, so a running mutator may take one without
// leaving the VM, and a stopped world holds none. To wait on a Condition, enter `Blocked` first, then lock.

#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

#include "base/check.h"

namespace hearth {

inline constexpr int64_t kForever = -1;

// Sleeps while `word` holds `expected`. May return early. Returns false if the time ran out.
bool futex_wait(std::atomic<uint32_t>& word, uint32_t expected, int64_t timeout_nanos = kForever);
void futex_wake_one(std::atomic<uint32_t>& word);
void futex_wake_all(std::atomic<uint32_t>& word);

// Outermost first. A thread takes locks in strictly increasing rank; debug builds check it.
enum class Rank : uint8_t {
  kCounters,
  kThreads,
  kService,  // State of one API module or service thread.
  kClassInitialization,
  kClassTable,
  kModules,
  kCompileQueue,
  kCodeCache,
  kLinking,
  kStrings,
  kMonitorBucket,
  kHeap,
  kGlobalRefs,
  kLoader,
  kSlotMaps,
  kMetadataSpace,
  kLeaf,
  kLog,
};

class Mutex {
 public:
  constexpr explicit Mutex(Rank rank) : rank_(rank) {}
  Mutex(const Mutex&) = delete;
  Mutex& operator=(const Mutex&) = delete;

  void lock() {
    if (kDebug) note_acquired();
    uint32_t expected = kFree;
    if (!state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire)) lock_contended();
  }
  void unlock() {
    if (kDebug) note_released();
    if (state_.exchange(kFree, std::memory_order_release) == kContended) futex_wake_one(state_);
  }

 private:
  enum : uint32_t { kFree, kHeld, kContended };

  void lock_contended();
  void note_acquired() const;
  void note_released() const;

  std::atomic<uint32_t> state_{kFree};
  Rank rank_;
};

using LockGuard = std::lock_guard<Mutex>;

class Condition {
 public:
  // May wake spuriously. Returns false if the time ran out.
  bool wait(Mutex& held, int64_t timeout_nanos = kForever);
  void notify_all();

 private:
  std::atomic<uint32_t> sequence_{0};
  std::atomic<uint32_t> waiters_{0};
};

// Data that can be reached only through its lock.
template <class T, Rank kRank>
class Guarded {
 public:
  class Access {
   public:
    explicit Access(Guarded& owner) : owner_(owner), guard_(owner.mutex_) {}
    T* operator->() const { return &owner_.value_; }
    T& operator*() const { return owner_.value_; }
    bool wait(Condition& condition, int64_t timeout_nanos = kForever) const {
      return condition.wait(owner_.mutex_, timeout_nanos);
    }

   private:
    Guarded& owner_;
    LockGuard guard_;
  };

  Access lock() { return Access(*this); }

 private:
  Mutex mutex_{kRank};
  T value_{};
};

// A global that is never destroyed: daemon threads keep running while the process exits.
template <class T>
class Immortal {
 public:
  template <class... Args>
  constexpr explicit Immortal(Args&&... arguments) : value_(std::forward<Args>(arguments)...) {}
  constexpr ~Immortal() {}  // NOLINT(modernize-use-equals-default): must not destroy the union's member.
  constexpr T* operator->() { return &value_; }
  constexpr T& operator*() { return value_; }

 private:
  union {
    T value_;
  };
};

// A permit that one thread waits for and any thread gives. Permits do not add up.
class Parker {
 public:
  // Takes the permit, waiting for it if need be. May return early.
  void park(int64_t timeout_nanos = kForever);
  void unpark() {
    if (state_.exchange(kPermit) == kSleeping) futex_wake_one(state_);
  }
  bool try_take() { return state_.exchange(kEmpty) == kPermit; }

 private:
  enum : uint32_t { kEmpty, kPermit, kSleeping };
  std::atomic<uint32_t> state_{kEmpty};
};

}  // namespace hearth
