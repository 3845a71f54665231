#pragma once

#include <atomic>
#include <cstddef>
#include <optional>

#include "base/function_ref.h"

namespace hearth {

// By -XX:ParallelGCThreads, or else the processors. Counts the thread that collects.
int max_gc_workers();
// How many are worth waking to trace that much.
int workers_for(size_t bytes);

// Runs `work(0)` on this thread, and `work(n)` for some n below `count` on helper threads, which start on first need.
// A helper that has not woken by the time `work(0)` returns is left out, so worker 0 must be able to do it all.
void run_on_workers(int count, FunctionRef<void(int)> work);

// Hands out each number below a count once.
class Claims {
 public:
  explicit Claims(size_t count) : count_(count) {}

  std::optional<size_t> next() {
    const size_t index = next_.fetch_add(1, std::memory_order_relaxed);
    return index < count_ ? std::optional(index) : std::nullopt;
  }

 private:
  std::atomic<size_t> next_ = 0;
  size_t count_;
};

}  // namespace hearth
