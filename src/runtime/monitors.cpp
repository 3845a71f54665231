#include "runtime/monitors.h"

#include <algorithm>

#include "base/events.h"
#include "base/os.h"
#include "model/known.h"
#include "runtime/agent_listener.h"
#include "runtime/exceptions.h"

namespace hearth {
namespace {

// A thread that looks more often only keeps taking the cache line, and the lock, from one that is making progress.
constexpr int kPausesBetweenTries[] = {12, 24, 48, 72};
constexpr size_t kBucketCount = 256;
constexpr int64_t kNanosPerMilli = 1'000'000;
constexpr int64_t kMaxTimeoutMillis = INT64_MAX / kNanosPerMilli / 2;

// A thread in a queue, for the object in its `awaited_monitor`. Only running threads look at queues, so objects
// do not move meanwhile.
struct Waiter {
  Thread& thread;
  Waiter* next = nullptr;
  std::atomic<bool> released = false;  // It has left the entry queue, and may try for the lock.
  bool has_successors = false;         // Others are still queued, so it must restore kContended.
  int64_t notifier = 0;                // These two are a Thread.getId, or 0.
  int64_t releaser = 0;
};

int64_t current_thread_id() {
  const Ref thread = Thread::current()->java_thread;
  return thread ? get(thread, field::Thread_tid) : 0;
}

class WaiterQueue {
 public:
  void append(Waiter& waiter) {
    waiter.next = nullptr;
    (last_ != nullptr ? last_->next : first_) = &waiter;
    last_ = &waiter;
  }
  bool has_waiter_for(Ref object) const {
    const Waiter* waiter = first_;
    while (waiter != nullptr && waiter->thread.awaited_monitor != object) waiter = waiter->next;
    return waiter != nullptr;
  }
  Waiter* take_first_for(Ref object) {
    return take_first([&](const Waiter& waiter) { return waiter.thread.awaited_monitor == object; });
  }
  bool remove(const Waiter& target) {
    return take_first([&](const Waiter& waiter) { return &waiter == &target; }) != nullptr;
  }

 private:
  template <class Predicate>
  Waiter* take_first(Predicate matches) {
    Waiter* previous = nullptr;
    for (Waiter* waiter = first_; waiter != nullptr; previous = std::exchange(waiter, waiter->next)) {
      if (!matches(*waiter)) continue;
      (previous != nullptr ? previous->next : first_) = waiter->next;
      if (last_ == waiter) last_ = previous;
      return waiter;
    }
    return nullptr;
  }

  Waiter* first_ = nullptr;
  Waiter* last_ = nullptr;
};

struct Bucket {
  WaiterQueue entering;
  WaiterQueue waiting;
};
constinit Guarded<Bucket, Rank::kMonitorBucket> buckets[kBucketCount];

// The object has a hash: whoever queued for it saw to that.
auto lock_bucket(Ref object) { return buckets[(object.status().load() >> status::kHashShift) % kBucketCount].lock(); }

bool try_lock(Ref object) {
  return (object.status().load(std::memory_order_relaxed) & status::kLocked) == 0 &&
         (object.status().fetch_or(status::kLocked) & status::kLocked) == 0;
}

bool spin_for_lock(Ref object) {
  for (const int pauses : kPausesBetweenTries) {
    for (int pause = 0; pause < pauses; ++pause) __builtin_ia32_pause();
    if (try_lock(object)) return true;
    if ((object.status().load(std::memory_order_relaxed) & status::kContended) != 0) break;
  }
  return false;
}

// Fails if the lock has become free: nobody would wake the waiter.
bool try_queue(Waiter& waiter, Ref object) {
  auto bucket = lock_bucket(object);
  uint32_t word = object.status().load();
  do {
    if ((word & status::kLocked) == 0) return false;
  } while (!object.status().compare_exchange_weak(word, word | status::kContended));
  waiter.released = false;
  bucket->entering.append(waiter);
  return true;
}

void park_until_released(Mutator& m, const Waiter& waiter) {
  {
    const Blocked blocked(m);
    while (!waiter.released) m.vm_parker.park();
  }
  // The waker holds the bucket until it is done with this thread's record, which is freed when the thread ends.
  lock_bucket(m.awaited_monitor);
}

// Takes the lock of `awaited_monitor`.
void contend(Mutator& m, Waiter& waiter) {
  if (!try_lock(m.awaited_monitor)) {
    const WaitingStatus status(m, ThreadStatus::kBlocked);
    while (!spin_for_lock(m.awaited_monitor)) {
      if (try_queue(waiter, m.awaited_monitor)) park_until_released(m, waiter);
    }
  }
  if (waiter.has_successors) m.awaited_monitor.status() |= status::kContended;
  m.awaited_monitor = Ref();
}

void unlock(Ref object) {
  if ((object.status().fetch_and(~status::kLocked) & status::kContended) != 0) wake_monitor_successor(object);
}

void release(Thread& thread, LockRecord* record) {
  const LockRecord released = *record;
  std::copy(record + 1, thread.lock_top, record);
  --thread.lock_top;
  if ((released.tag & LockRecord::kRecursive) != 0) return;
  LockRecord* heir = std::find_if(record, thread.lock_top, [&](const auto& r) { return r.object == released.object; });
  if (heir != thread.lock_top) {
    heir->tag &= ~LockRecord::kRecursive;
  } else {
    unlock(released.object);
  }
}

bool take_interrupt(const Mutator& m) {
  return m.java_thread && std::atomic_ref(m.java_thread.field<bool>(field::Thread_interrupted.offset)).exchange(false);
}

// Returns once the waiter has been notified and released, or has been interrupted or has timed out.
void park_in_wait_set(Mutator& m, const Waiter& waiter, int64_t timeout_millis) {
  const WaitingStatus status(m, timeout_millis == 0 ? ThreadStatus::kWaiting : ThreadStatus::kTimedWaiting);
  const int64_t deadline = monotonic_nanos() + std::min(timeout_millis, kMaxTimeoutMillis) * kNanosPerMilli;
  while (!waiter.released && !get(m.java_thread, field::Thread_interrupted)) {
    const int64_t remaining = timeout_millis == 0 ? kForever : std::max<int64_t>(deadline - monotonic_nanos(), 0);
    if (remaining == 0) break;
    const Blocked blocked(m);
    m.vm_parker.park(remaining);
  }
}

bool leave_wait_set(const Waiter& waiter, Ref object) {
  auto bucket = lock_bucket(object);
  if (!bucket->waiting.remove(waiter)) return false;
  if (!bucket->waiting.has_waiter_for(object)) object.status() &= ~status::kWaitedOn;
  return true;
}

void tell_agents(Mutator& m, MonitorEvent event, Handle object, int64_t detail = 0) {
  if (agent_listener != nullptr) agent_listener->monitor_event(m, event, object, detail);
}

Raised raise_not_owner(Mutator& m) {
  return raise(m, Known::kIllegalMonitorStateException, "current thread is not owner");
}

}  // namespace

int32_t identity_hash(Thread& thread, Ref object) {
  uint32_t word = object.status().load(std::memory_order_relaxed);
  while (word >> status::kHashShift == 0) {
    uint32_t& seed = thread.hash_seed;  // Marsaglia's 32-bit xorshift.
    seed ^= seed << 13;
    seed ^= seed >> 17;
    seed ^= seed << 5;
    const uint32_t hashed = word | seed << status::kHashShift;
    if (object.status().compare_exchange_weak(word, hashed)) word = hashed;
  }
  return static_cast<int32_t>(word >> status::kHashShift);
}

bool holds_monitor(const Thread& thread, Ref object) {
  if ((object.status().load() & status::kLocked) == 0 || thread.awaited_monitor == object) return false;
  const std::span<LockRecord> locks = thread.locks();
  return std::any_of(locks.rbegin(), locks.rend(), [&](const LockRecord& lock) { return lock.object == object; });
}

void enter_monitor(Mutator& m, Handle object, uint32_t frame_tag) {
  bool was_contended = false;
  if (holds_monitor(m, *object)) {
    frame_tag |= LockRecord::kRecursive;
  } else if (!spin_for_lock(*object)) {
    was_contended = true;
    tell_agents(m, MonitorEvent::kContended, object);
    identity_hash(m, *object);
    m.awaited_monitor = *object;
    Waiter waiter{m};
    const int64_t start = event_start<MonitorEntered>();
    contend(m, waiter);
    if (start != 0) emit(MonitorEntered{start, object->address(), waiter.releaser});
  }
  m.push_lock({*object, frame_tag});
  if (was_contended) tell_agents(m, MonitorEvent::kEntered, object);
}

bool try_exit_monitor(Thread& thread, Ref object, uint32_t frame_tag) {
  for (LockRecord* record = thread.lock_top; record-- != thread.lock_base;) {
    if (record->object == object && record->frame_tag() == frame_tag) {
      release(thread, record);
      return true;
    }
  }
  return false;
}

int exit_monitors_of_frame(Thread& thread, uint32_t frame_tag) {
  int count = 0;
  for (LockRecord* record = thread.lock_top; record-- != thread.lock_base;) {
    if (record->frame_tag() == frame_tag) {
      release(thread, record);
      ++count;
    } else if (record->frame_tag() != LockRecord::kNoFrame && frame_tag != LockRecord::kNoFrame) {
      break;  // The rest belongs to callers.
    }
  }
  return count;
}

void wake_monitor_successor(Ref object) {
  auto bucket = lock_bucket(object);
  // One successor at a time is awake; it restores the bit for the others.
  object.status() &= ~status::kContended;
  Waiter* waiter = bucket->entering.take_first_for(object);
  if (waiter == nullptr) return;
  waiter->has_successors = bucket->entering.has_waiter_for(object);
  Parker& parker = waiter->thread.vm_parker;
  waiter->releaser = current_thread_id();
  waiter->released = true;
  parker.unpark();
}

Result<void> wait_on_monitor(Mutator& m, Handle object, int64_t timeout_millis) {
  if (timeout_millis < 0) return raise(m, Known::kIllegalArgumentException, "timeout value is negative");
  if (!holds_monitor(m, *object)) return raise_not_owner(m);
  tell_agents(m, MonitorEvent::kWaiting, object, timeout_millis);
  if (take_interrupt(m)) return raise(m, Known::kInterruptedException);

  identity_hash(m, *object);
  m.awaited_monitor = *object;
  Waiter waiter{m};
  {
    auto bucket = lock_bucket(*object);
    bucket->waiting.append(waiter);
    object->status() |= status::kWaitedOn;
  }
  const int64_t start = event_start<MonitorWaited>();
  unlock(*object);
  park_in_wait_set(m, waiter, timeout_millis);
  const bool notified = !leave_wait_set(waiter, *object);
  if (!waiter.released && notified) {
    const WaitingStatus status(m, ThreadStatus::kBlocked);
    park_until_released(m, waiter);
  }
  contend(m, waiter);
  const bool timed_out = !notified && !get(m.java_thread, field::Thread_interrupted);
  if (start != 0) emit(MonitorWaited{start, object->address(), waiter.notifier, timeout_millis, timed_out});
  tell_agents(m, MonitorEvent::kWaited, object, timed_out ? 1 : 0);
  // A notified thread returns normally with its interrupt still pending, so that no notification is lost.
  if (!notified && take_interrupt(m)) return raise(m, Known::kInterruptedException);
  return {};
}

Result<void> notify_monitor(Mutator& m, Handle object, bool all) {
  if (!holds_monitor(m, *object)) return raise_not_owner(m);
  if ((object->status().load() & status::kWaitedOn) == 0) return {};
  auto bucket = lock_bucket(*object);
  while (Waiter* waiter = bucket->waiting.take_first_for(*object)) {
    waiter->notifier = current_thread_id();
    bucket->entering.append(*waiter);
    waiter->thread.set_status(ThreadStatus::kBlocked);
    ++waiter->thread.blocked_count;
    object->status() |= status::kContended;
    if (!all) break;
  }
  if (!bucket->waiting.has_waiter_for(*object)) object->status() &= ~status::kWaitedOn;
  return {};
}

}  // namespace hearth
