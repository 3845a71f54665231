#include "thread/thread.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "base/options.h"
#include "base/os.h"
#include "model/known.h"
#include "thread/signal_stack.h"
#include "thread/thread_list.h"

namespace hearth {
namespace {

constexpr size_t kGuardSize = 4 * kKiB;
constexpr size_t kFirstLockCapacity = 16;

std::atomic<uint32_t> release_count = 0;
std::atomic<uint32_t> attach_count = 0;

}  // namespace

constinit Immortal<Guarded<ThreadList, Rank::kThreads>> thread_list;
constinit Condition world_restarted;

Thread& Thread::attach() {
  Thread& thread = *new Mutator;
  thread.os_id = gettid();
  thread.pthread = pthread_self();
  thread.start_nanos = monotonic_nanos();
  thread.hash_seed = (++attach_count * 0x9E3779B9U) | 1U;
  thread.guard_stack();
  add_signal_stack();
  thread.grow_lock_stack();
  current_ = &thread;
  auto list = thread_list->lock();
  list->threads.push_back(&thread);
  if (list->world_is_stopped) thread.request(kSafepointRequest);
  return thread;
}

void Thread::detach() {
  Thread* thread = std::exchange(current_, nullptr);
  {
    auto list = thread_list->lock();
    while (list->world_is_stopped) list.wait(world_restarted);
    std::erase(list->threads, thread);
  }
  if (thread->guard_page_ != 0)
    mprotect(reinterpret_cast<void*>(thread->guard_page_), kGuardSize, PROT_READ | PROT_WRITE);
  remove_signal_stack();
  delete static_cast<Mutator*>(thread);
}

void Thread::guard_stack() {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  size_t size = 0;
  size_t guard_size = 0;
  HEARTH_CHECK(pthread_getattr_np(pthread, &attributes) == 0);
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_getguardsize(&attributes, &guard_size);
  pthread_attr_destroy(&attributes);
  stack_start = address_of(lowest);
  stack_end = stack_start + size;
  if (os_id == getpid()) {
    // The kernel guards the first thread's stack, whose size may be unlimited.
    const size_t wanted = std::max<size_t>(options().thread_stack_size, 8 * kMiB);
    stack_start = stack_end - std::min(size, wanted);
  } else if (guard_size == 0 && mprotect(lowest, kGuardSize, PROT_NONE) == 0) {
    guard_page_ = stack_start;
    stack_start += kGuardSize;
  }
  stack_limit = stack_start + std::min(kStackReserve, size / 4 * 3);
  poll_limit = stack_limit;
}

void Thread::grow_lock_stack() {
  const size_t depth = locks().size();
  lock_storage_.resize(std::max(kFirstLockCapacity, 2 * lock_storage_.size()));
  lock_base = lock_storage_.data() + 1;
  lock_top = lock_base + depth;
  lock_end = lock_storage_.data() + lock_storage_.size();
}

void Thread::push_lock(LockRecord record) {
  if (lock_top == lock_end) grow_lock_stack();
  *lock_top++ = record;
}

void release_stopped_threads() {
  ++release_count;
  futex_wake_all(release_count);
}

void Thread::wait_until_released() {
  do {
    leave();
    for (uint32_t seen = release_count; (requests & kStopRequests) != 0; seen = release_count) {
      futex_wait(release_count, seen);
    }
    state.exchange(kRunning);
  } while ((requests & kStopRequests) != 0);
  rearm_poll();
}

void Thread::request(Request what) {
  requests |= what;
  poll_limit = UINTPTR_MAX;
}

bool Thread::clear(Request what) {
  const bool was_requested = (requests.fetch_and(~what) & what) != 0;
  if (was_requested && what == kSuspendRequest) release_stopped_threads();
  return was_requested;
}

void Thread::rearm_poll() {
  poll_limit = stack_limit;
  if (requests != 0) poll_limit = UINTPTR_MAX;
}

void Thread::set_status(ThreadStatus status) const {
  if (java_thread) store_release(java_thread.field<int32_t>(field::Thread_threadStatus.offset), raw(status));
}

WaitingStatus::WaitingStatus(Mutator& m, ThreadStatus status)
    : m_(m),
      total_nanos_(status == ThreadStatus::kBlocked ? m.blocked_nanos : m.waited_nanos),
      start_nanos_(monotonic_nanos()) {
  ++(status == ThreadStatus::kBlocked ? m.blocked_count : m.waited_count);
  m.set_status(status);
}

WaitingStatus::~WaitingStatus() {
  total_nanos_ += monotonic_nanos() - start_nanos_;
  m_.set_status(ThreadStatus::kRunnable);
}

void for_each_thread(FunctionRef<void(Thread&)> visit) {
  auto list = thread_list->lock();
  for (Thread* thread : list->threads) visit(*thread);
}

bool with_live_thread(Ref java_thread, FunctionRef<void(Thread&)> use) {
  auto list = thread_list->lock();
  const int64_t record = load_acquire(java_thread.field<int64_t>(field::Thread_eetop.offset));
  if (record != 0) use(*reinterpret_cast<Thread*>(record));
  return record != 0;
}

}  // namespace hearth
