// Samples of execution and of allocation. A timer asks each running thread to record its own stack at its next poll.
// It walks the stack of a thread in native code itself, and holds that thread there meanwhile.
#include "base/service_thread.h"
#include "observe/jfr/sinks.h"
#include "observe/jfr/store.h"
#include "thread/frame.h"
#include "thread/thread_list.h"

namespace hearth::jfr {
namespace {

constinit Parker timer;

void record_sample(Type type, const Thread& thread) {
  const CapturedStack stack(thread, 0, stack_depth);
  if (const bool is_excluded = lock_store()->is_excluded(thread); is_excluded || stack.frames().empty()) return;
  record(type, now(), &thread, stack, Label{Type::kThreadState, "STATE_RUNNABLE"});
}

void on_sampled(const Sampled& /*event*/) { record_sample(Type::kExecutionSample, *Thread::current()); }

void ask_for_samples() {
  for_each_thread([](Thread& thread) {
    if (thread.state == Thread::kRunning && thread.java_thread) {
      thread.request(kRecorderRequest);
    } else if ((thread.requests & kRecorderRequest) != 0) {
      thread.clear(kRecorderRequest);  // It blocked first, and would answer from somewhere else.
    }
  });
}

bool is_runnable_but_safe(const Thread& thread) {
  return thread.state == Thread::kSafe && thread.java_thread &&
         get(thread.java_thread, field::Thread_threadStatus) == raw(ThreadStatus::kRunnable);
}

bool is_in_jni_method(const Thread& thread) {
  const ExitFrame* exit = thread.exit_frame;
  return exit != nullptr && exit->kind == ExitKind::kNative && exit->method->state().vm_native == nullptr;
}

// One thread at a time, in turn. No safepoint can begin while the list is locked.
void sample_native_thread() {
  static constinit size_t turn = 0;
  auto list = thread_list->lock();
  bool has_held = false;
  bool has_sampled = false;
  for (size_t left = list->world_is_stopped ? 0 : list->threads.size(); left != 0 && !has_sampled; --left) {
    Thread& thread = *list->threads[++turn % list->threads.size()];
    if (!is_runnable_but_safe(thread)) continue;
    has_held = true;
    thread.request(kSafepointRequest);
    has_sampled = thread.state == Thread::kSafe && is_in_jni_method(thread);
    if (has_sampled) record_sample(Type::kNativeMethodSample, thread);
    thread.clear(kSafepointRequest);
  }
  if (has_held) release_stopped_threads();
}

// Runs `sample` if it is due, and returns when it next is.
int64_t keep_schedule(Type type, int64_t& last, void (*sample)()) {
  const int64_t period = settings_of(type).period;
  if (!settings_of(type).is_enabled) return INT64_MAX;
  if (const int64_t time = monotonic_nanos(); time - last >= period) {
    last = time - last < 2 * period ? last + period : time;
    sample();
  }
  return last + period;
}

void sample_forever() {
  for (int64_t last_java = 0, last_native = 0;;) {
    const int64_t next = std::min(keep_schedule(Type::kExecutionSample, last_java, ask_for_samples),
                                  keep_schedule(Type::kNativeMethodSample, last_native, sample_native_thread));
    timer.park(next == INT64_MAX ? kForever : std::max<int64_t>(next - monotonic_nanos(), 0));
  }
}

// The first object to overflow a buffer after each period, so the chance of an object goes with its size.
void on_allocated(const Allocated& event) {
  static constinit std::atomic<int64_t> last_time = 0;
  static constinit thread_local uint64_t unsampled_bytes = 0;
  unsampled_bytes += event.claimed_bytes;
  const int64_t time = monotonic_nanos();
  int64_t last = last_time.load(std::memory_order_relaxed);
  if (time - last < settings_of(Type::kObjectAllocationSample).period || !last_time.compare_exchange_strong(last, time))
    return;
  record(Type::kObjectAllocationSample, {time}, static_cast<const Class*>(event.cls),
         std::exchange(unsampled_bytes, 0));
}

}  // namespace

void update_sampler() {
  static constinit bool is_started = false;
  follow<Allocated, on_allocated>(any_enabled({Type::kObjectAllocationSample}));
  follow<Sampled, on_sampled>(any_enabled({Type::kExecutionSample}));
  if (!is_started && any_enabled({Type::kExecutionSample, Type::kNativeMethodSample}))
    is_started = start_service_thread("JFR Sampler", 256 * kKiB, sample_forever);
  timer.unpark();
}

}  // namespace hearth::jfr
