// Raw monitors: agents' own locks, for any thread in any phase. Safepoints do not wait for them.

#include <list>

#include "api/jvmti/binding.h"
#include "base/os.h"

namespace hearth::jvmti {
namespace {

constexpr int64_t kNanosPerMilli = 1'000'000;

// Its address names the current thread, attached or not. One that is not attached waits on it.
constinit thread_local Parker own_parker;

// Null if the thread cannot be suspended or interrupted now.
Thread* safe_thread() {
  Thread* thread = Thread::current();
  return thread != nullptr && thread->state == Thread::kSafe && phase == JVMTI_PHASE_LIVE ? thread : nullptr;
}

bool take_interrupt(Thread* thread) {
  if (thread == nullptr) return false;
  const InVm vm(*thread);
  return thread->java_thread &&
         std::atomic_ref(thread->java_thread.field<bool>(field::Thread_interrupted.offset)).exchange(false);
}

class RawMonitor {
 public:
  static RawMonitor* from(jrawMonitorID id) {
    auto* monitor = reinterpret_cast<RawMonitor*>(id);
    return monitor != nullptr && monitor->self_ == monitor ? monitor : nullptr;
  }
  RawMonitor() = default;
  RawMonitor(const RawMonitor&) = delete;
  RawMonitor& operator=(const RawMonitor&) = delete;
  ~RawMonitor() { self_ = nullptr; }

  bool is_mine() const { return owner_ == &own_parker; }
  bool is_free() const { return owner_ == nullptr; }

  // A suspended thread must not keep it, or the debugger that suspended it could never get it.
  void enter() {
    if (is_mine()) {
      ++depth_;
      return;
    }
    acquire();
    for (Thread* thread = safe_thread(); thread != nullptr && (thread->requests & kSuspendRequest) != 0; acquire()) {
      release();
      const InVm until_resumed(*thread);
    }
    depth_ = 1;
  }

  void exit() {
    if (--depth_ == 0) release();
  }

  // Says whether it was interrupted. No time is no limit.
  bool wait(int64_t nanos) {
    Thread* thread = safe_thread();
    Waiter waiter{thread != nullptr ? &thread->vm_parker : &own_parker};
    waiters_.lock()->push_back(&waiter);
    const uint32_t depth = depth_;
    release();
    const int64_t deadline = monotonic_nanos() + nanos;
    bool was_interrupted = false;
    while (!waiter.is_notified && !(was_interrupted = take_interrupt(thread))) {
      const int64_t remaining = deadline - monotonic_nanos();
      if (nanos > 0 && remaining <= 0) break;
      waiter.parker->park(nanos > 0 ? remaining : kForever);
    }
    waiters_.lock()->remove(&waiter);
    enter();
    depth_ = depth;
    return was_interrupted;
  }

  void notify(bool all) {
    for (auto waiters = waiters_.lock(); !waiters->empty();) {
      Parker* parker = waiters->front()->parker;
      waiters->front()->is_notified = true;
      waiters->pop_front();
      parker->unpark();
      if (!all) break;
    }
  }

 private:
  struct Waiter {
    Parker* parker;
    std::atomic<bool> is_notified = false;
  };

  void acquire() {
    const auto locked = waiters_.lock();
    while (!is_free()) locked.wait(released_);
    owner_ = &own_parker;
  }

  void release() {
    const auto locked = waiters_.lock();
    owner_ = nullptr;
    released_.notify_all();
  }

  std::atomic<const RawMonitor*> self_ = this;
  std::atomic<const Parker*> owner_ = nullptr;  // Changes under the waiters' lock.
  uint32_t depth_ = 0;
  Guarded<std::list<Waiter*>, Rank::kLeaf> waiters_;
  Condition released_;
};

RawMonitor& monitor_of(jrawMonitorID id) { return *reinterpret_cast<RawMonitor*>(id); }

jvmtiError check_owner(jrawMonitorID id) {
  const RawMonitor* monitor = RawMonitor::from(id);
  if (monitor == nullptr) return JVMTI_ERROR_INVALID_MONITOR;
  return monitor->is_mine() ? kOk : JVMTI_ERROR_NOT_MONITOR_OWNER;
}

jvmtiError create(Environment& /*env*/, const char& /*name*/, jrawMonitorID& out) {
  return give(reinterpret_cast<jrawMonitorID>(new RawMonitor), out);
}

jvmtiError destroy(Environment& /*env*/, jrawMonitorID id) {
  const RawMonitor* monitor = RawMonitor::from(id);
  if (monitor == nullptr || !monitor->is_free()) JVMTI_TRY(check_owner(id));
  delete monitor;
  return kOk;
}

jvmtiError enter(Environment& /*env*/, jrawMonitorID id) {
  if (RawMonitor::from(id) == nullptr) return JVMTI_ERROR_INVALID_MONITOR;
  monitor_of(id).enter();
  return kOk;
}

jvmtiError leave(Environment& /*env*/, jrawMonitorID id) {
  JVMTI_TRY(check_owner(id));
  monitor_of(id).exit();
  return kOk;
}

jvmtiError await(Environment& /*env*/, jrawMonitorID id, jlong millis) {
  JVMTI_TRY(check_owner(id));
  const int64_t nanos = std::clamp<int64_t>(millis, 0, INT64_MAX / 2 / kNanosPerMilli) * kNanosPerMilli;
  return monitor_of(id).wait(nanos) ? JVMTI_ERROR_INTERRUPT : kOk;
}

template <bool kAll>
jvmtiError notify(Environment& /*env*/, jrawMonitorID id) {
  JVMTI_TRY(check_owner(id));
  monitor_of(id).notify(kAll);
  return kOk;
}

}  // namespace

void add_raw_monitor_functions(Table& table) {
  bind<create>(table.CreateRawMonitor);
  bind<destroy>(table.DestroyRawMonitor);
  bind<enter>(table.RawMonitorEnter);
  bind<leave>(table.RawMonitorExit);
  bind<await>(table.RawMonitorWait);
  bind<notify<false>>(table.RawMonitorNotify);
  bind<notify<true>>(table.RawMonitorNotifyAll);
}

}  // namespace hearth::jvmti
