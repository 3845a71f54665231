#include "tiering/compile_queue.h"

#include <algorithm>
#include <vector>

#include "base/os.h"
#include "base/service_thread.h"
#include "heap/global_refs.h"
#include "model/class.h"

namespace hearth {
namespace {

constexpr int kMaxCompilerThreads = 8;
constexpr size_t kRequestsPerThread = 20;
constexpr size_t kCompilerStackSize = 8 * kMiB;
// As the verbose log weighs them.
constexpr int kWarmWeight = 6;
constexpr int kHotWeight = 30;

struct Task {
  OptimizationRequest request;
  char reason;
  CompletionHandler on_completion;
  Ref* mirror;
  PinnedVersion version;
  bool* is_done;  // Null unless a thread waits.

  int weight() const { return request.level >= OptLevel::kHot ? kHotWeight : kWarmWeight; }
  uint64_t urgency() const {
    if (is_done != nullptr || request.entry_bci) return UINT64_MAX;
    return (uint64_t{load_acquire(request.method->lazy_state->heat)} + 1) * kHotWeight / weight();
  }
};

struct Queue {
  std::vector<Task> tasks;
  int threads = 0;
  int numbered_threads = 0;
};
constinit Immortal<Guarded<Queue, Rank::kCompileQueue>> queue;
constinit Condition task_added;
constinit Condition task_done;
constinit std::atomic<bool> is_paused = false;

Task take_task(Mutator& m, QueueState& state) {
  const Blocked blocked(m);
  auto locked = queue->lock();
  while (locked->tasks.empty() || is_paused) locked.wait(task_added);
  const auto best = std::ranges::max_element(locked->tasks, {}, &Task::urgency);
  Task task = *best;
  locked->tasks.erase(best);
  state = {.size = static_cast<int>(locked->tasks.size())};
  for (const Task& waiting : locked->tasks) {
    state.first_compilations += waiting.request.method->lazy_state->compilations == 0 ? 1 : 0;
    state.weight += waiting.weight();
  }
  return task;
}

void serve() {
  const int number = ++queue->lock()->numbered_threads;
  const InVm vm(Thread::attach());
  for (;;) {
    QueueState state;
    const Task task = take_task(vm.mutator(), state);
    task.on_completion(task.request, optimize_and_install(vm.mutator(), task.request,
                                                          {task.reason, task.is_done != nullptr, number, state}));
    delete_global_root(task.mirror);
    if (task.is_done == nullptr) continue;
    auto locked = queue->lock();
    *task.is_done = true;
    task_done.notify_all();
  }
}

}  // namespace

int most_compiler_threads() { return std::clamp(available_processors() / 2, 1, kMaxCompilerThreads); }

size_t queue_length() { return queue->lock()->tasks.size(); }

void for_each_queued_request(FunctionRef<void(const OptimizationRequest&)> visit) {
  const auto locked = queue->lock();
  for (const Task& task : locked->tasks) visit(task.request);
}

bool is_queue_paused() { return is_paused; }

void pause_queue(bool pauses) {
  const auto locked = queue->lock();
  is_paused = pauses;
  task_added.notify_all();
}

void enqueue_compilation(Mutator& m, const OptimizationRequest& request, char reason, bool waits,
                         CompletionHandler on_completion) {
  static const int most_threads = most_compiler_threads();
  bool is_done = false;
  {
    auto locked = queue->lock();
    if (locked->threads < most_threads && locked->tasks.size() >= kRequestsPerThread * locked->threads &&
        start_service_thread("Hearth Compiler", kCompilerStackSize, serve)) {
      ++locked->threads;
    }
    if (locked->threads == 0) return on_completion(request, Optimized::kTryAgain);
    locked->tasks.push_back({request, reason, on_completion, new_global_root(request.method->holder->mirror),
                             PinnedVersion(*request.method->version), waits ? &is_done : nullptr});
  }
  task_added.notify_all();
  if (!waits) return;
  const Blocked blocked(m);
  for (auto locked = queue->lock(); !is_done;) locked.wait(task_done);
}

}  // namespace hearth
