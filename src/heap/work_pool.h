#pragma once

// Workers trace from private stacks, with no atomic operation for a push or a pop. When one runs dry it says so, and
// a busy one gives away the older half of its stack, which holds the roots of the larger subgraphs.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/lock.h"
#include "model/object.h"

namespace hearth {

// A word of work. Each collection gives even values its own meaning; an odd one is the rest of a reference array.
using Task = uint64_t;

inline constexpr size_t kArraySliceLength = 256;

inline Task array_task(Ref array, size_t first_index) { return uint64_t{array.bits()} << 32 | first_index << 1 | 1; }
inline bool is_array_task(Task task) { return (task & 1) != 0; }

class TaskStack {
 public:
  TaskStack() = default;
  TaskStack(const TaskStack&) = delete;
  TaskStack& operator=(const TaskStack&) = delete;
  ~TaskStack() { delete[] bottom_; }

  void push(Task task) {
    if (top_ == end_) [[unlikely]] {
      grow();
    }
    *top_++ = task;
  }
  Task pop() { return *--top_; }
  bool empty() const { return top_ == bottom_; }
  size_t size() const { return top_ - bottom_; }
  std::vector<Task> take_oldest(size_t count);

  // The next slice of an array task's elements. What is left of the array stays on the stack, for any worker.
  std::span<Ref> next_slice(Task task) {
    const Ref array = Ref::from_bits(task >> 32);
    const size_t first = static_cast<uint32_t>(task) >> 1;
    const std::span<Ref> rest = array.elements<Ref>().subspan(first);
    if (rest.size() > kArraySliceLength) push(array_task(array, first + kArraySliceLength));
    return rest.first(std::min(rest.size(), kArraySliceLength));
  }

 private:
  void grow();

  Task* bottom_ = nullptr;
  Task* top_ = nullptr;
  Task* end_ = nullptr;
};

class alignas(64) WorkPool {
 public:
  // A worker joins before it claims any root, and may come late.
  void join() { ++busy_; }

  void share_if_wanted(TaskStack& stack) {
    if (wanted_.load(std::memory_order_relaxed) && stack.size() >= kFewestToShare) [[unlikely]] {
      share(stack);
    }
  }
  // For a worker whose stack is empty: waits for more. Returns false, and leaves, once all the work is done.
  bool refill(TaskStack& stack);

 private:
  static constexpr size_t kFewestToShare = 4;

  void share(TaskStack& stack);

  std::atomic<bool> wanted_ = false;
  // The workers that have tasks, plus the batches that wait. It cannot reach zero while there is work.
  alignas(64) std::atomic<int> busy_ = 0;
  std::atomic<int> batch_count_ = 0;
  Guarded<std::vector<std::vector<Task>>, Rank::kLeaf> batches_;
};

}  // namespace hearth
