#include "heap/workers.h"

#include <algorithm>

#include "base/lock.h"
#include "base/options.h"
#include "base/os.h"
#include "base/service_thread.h"

namespace hearth {
namespace {

struct Gang {
  const FunctionRef<void(int)>* work = nullptr;
  int open_seats = 0;
  int next_number = 0;
  int working = 0;
  int threads = 0;
};

constinit Guarded<Gang, Rank::kLeaf> gang;
constinit Condition work_posted;
constinit Condition work_finished;

void help() {
  for (;;) {
    const FunctionRef<void(int)>* work = nullptr;
    int number = 0;
    {
      auto state = gang.lock();
      while (state->open_seats == 0) state.wait(work_posted);
      --state->open_seats;
      ++state->working;
      work = state->work;
      number = state->next_number++;
    }
    (*work)(number);
    if (--gang.lock()->working == 0) work_finished.notify_all();
  }
}

}  // namespace

int max_gc_workers() {
  constexpr int kMost = 64;
  // Past eight processors memory, not computing, is the limit.
  const int processors = available_processors();
  const int chosen = processors <= 8 ? processors : 8 + (processors - 8) / 2;
  return std::min(options().parallel_gc_threads > 0 ? options().parallel_gc_threads : chosen, kMost);
}

int workers_for(size_t bytes) {
  constexpr size_t kBytesPerWorker = 512 * kKiB;  // Waking a helper costs about as much as tracing a tenth of this.
  if (bytes < 2 * kBytesPerWorker) return 1;
  return static_cast<int>(std::min<size_t>(bytes / kBytesPerWorker, max_gc_workers()));
}

void run_on_workers(int count, FunctionRef<void(int)> work) {
  if (count == 1) return work(0);
  {
    auto state = gang.lock();
    while (state->threads < count - 1 && start_service_thread("Hearth GC", 512 * kKiB, help)) ++state->threads;
    state->work = &work;
    state->open_seats = count - 1;
    state->next_number = 1;
  }
  work_posted.notify_all();
  work(0);
  auto state = gang.lock();
  state->open_seats = 0;
  while (state->working != 0) state.wait(work_finished);
}

}  // namespace hearth
