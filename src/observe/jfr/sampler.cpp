// Samples of execution and of allocation.
//
// A timer signals each running thread. Compiled code can say which methods it has inlined only at a poll, but by its
// next poll a thread may have left the frame that took the time. So the handler takes the stack as it is, without
// what is inlined in the top frame, and asks for a poll. If the thread is still in that frame there, the poll's stack
// is the sample; otherwise the handler's is.
//
// The timer walks the stack of a thread in native code itself, and holds that thread there meanwhile.
#include <cerrno>
#include <csignal>

#include "base/service_thread.h"
#include "codecache/code_cache.h"
#include "observe/jfr/sinks.h"
#include "observe/jfr/store.h"
#include "observe/x64/interrupted_frame.h"
#include "thread/physical_frame.h"
#include "thread/thread_list.h"
#include "x64/null_access.h"

namespace hearth::jfr {
namespace {

constexpr int kSampleSignal = SIGUSR2;  // HotSpot reserves it too, so programs leave it alone.

constinit Parker timer;

struct Interruption {
  const Body* body = nullptr;  // Null if the thread was not in one. Only to compare.
  const FrameLink* caller = nullptr;
  DefinedKey stack{};
  uint64_t generation = 0;
};
constinit thread_local Interruption interruption;

template <class Stack>
void record_sample(Type type, const Thread& thread, const Stack& stack) {
  if (const bool is_excluded = lock_store()->is_excluded(thread); !is_excluded)
    record(type, now(), &thread, stack, Label{Type::kThreadState, "STATE_RUNNABLE"});
}

void record_own_stack(Type type, const Thread& thread) {
  const CapturedStack stack(thread, 0, stack_depth);
  if (!stack.frames().empty()) record_sample(type, thread, stack);
}

// Code knows its instructions only at calls and traps. In optimized code this takes the next one, if that is close.
uint32_t bci_near(const Body& body, const uint8_t* pc) {
  constexpr uint32_t kReach = 128;
  if (!body.is_optimized()) {
    const bool has_passed_site = !body.sites().empty() && pc >= body.code() + body.sites().front().offset;
    return has_passed_site ? body.site_returning_to(pc + 1).bci : 0;
  }
  for (uint32_t distance = 1; distance <= kReach; ++distance) {
    if (const std::optional<Safepoint> safepoint = body.safepoint_returning_to(pc + distance)) {
      FrameState state = safepoint->innermost();
      while (const std::optional<FrameState> caller = state.caller()) state = *caller;
      return state.bci;
    }
  }
  return body.first_entry_bci().value_or(0);
}

// In a body the thread holds no lock and is not inside malloc, so this may do what a call from there could.
Interruption describe_interruption(Thread& thread, const Body& body, const ucontext_t& context) {
  ExitFrame exit{.register_arguments = {},
                 .method = {},
                 .kind = ExitKind::kReturned,
                 .link = link_of_interrupted_frame(body, context)};
  ExitFrame* outer = std::exchange(thread.exit_frame, &exit);
  CapturedStack stack(thread, 0, stack_depth - 1);
  thread.exit_frame = outer;
  stack.push({&body.method(), bci_near(body, x64::interrupted_pc(context)), CapturedStack::FrameType::kCompiled});
  return {&body, exit.link.caller, {lock_store()->constants.stack_trace(stack)}, key_generation};
}

void on_signal(int /*signal*/, siginfo_t* /*info*/, void* raw_context) {
  Thread* thread = Thread::current();
  if (thread == nullptr || thread->state != Thread::kRunning) return;
  const int saved_errno = errno;
  const auto& context = *static_cast<const ucontext_t*>(raw_context);
  const Body* body = find_body(x64::interrupted_pc(context));
  if (body != nullptr && !body->method().is_native()) {
    interruption = describe_interruption(*thread, *body, context);
  } else {
    interruption.body = nullptr;
  }
  thread->request(kRecorderRequest);
  errno = saved_errno;
}

bool is_still_in(const Interruption& earlier, const Thread& thread) {
  PhysicalFrame frame(thread);
  if (frame.as_exit() != nullptr) frame.next();
  return !frame.done() && frame.is_optimized() && find_body(frame.pc()) == earlier.body &&
         frame.pointer()->caller == earlier.caller;
}

void on_sampled(const Sampled& /*event*/) {
  const Thread& thread = *Thread::current();
  const Interruption earlier = std::exchange(interruption, {});
  if (earlier.body == nullptr || earlier.generation != key_generation || is_still_in(earlier, thread))
    return record_own_stack(Type::kExecutionSample, thread);
  record_sample(Type::kExecutionSample, thread, earlier.stack);
}

// False if the program has a use of its own for the signal.
bool claim_signal() {
  struct sigaction action{};
  sigaction(kSampleSignal, nullptr, &action);
  if (action.sa_handler != SIG_DFL) return action.sa_sigaction == on_signal;
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  return sigaction(kSampleSignal, &action, nullptr) == 0;
}

void ask_for_samples() {
  const bool signals = claim_signal();
  for_each_thread([&](Thread& thread) {
    if (thread.state == Thread::kRunning && thread.java_thread) {
      signals ? void(pthread_kill(thread.pthread, kSampleSignal)) : thread.request(kRecorderRequest);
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
    if (has_sampled) record_own_stack(Type::kNativeMethodSample, thread);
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
