#include "heap/work_pool.h"

#include "base/backoff.h"

namespace hearth {

void TaskStack::grow() {
  const size_t count = size();
  const size_t capacity = std::max<size_t>(2 * count, 1024);
  auto* tasks = new Task[capacity];
  std::copy(bottom_, top_, tasks);
  delete[] std::exchange(bottom_, tasks);
  top_ = bottom_ + count;
  end_ = bottom_ + capacity;
}

std::vector<Task> TaskStack::take_oldest(size_t count) {
  std::vector<Task> oldest(bottom_, bottom_ + count);
  top_ = std::copy(bottom_ + count, top_, bottom_);
  return oldest;
}

void WorkPool::share(TaskStack& stack) {
  if (!wanted_.exchange(false)) return;
  ++busy_;
  auto batches = batches_.lock();
  batches->push_back(stack.take_oldest(stack.size() / 2));
  ++batch_count_;
}

bool WorkPool::refill(TaskStack& stack) {
  --busy_;
  for (int round = 0; busy_ != 0; ++round) {
    if (batch_count_ != 0) {
      auto batches = batches_.lock();
      if (batches->empty()) continue;
      for (Task task : batches->back()) stack.push(task);
      batches->pop_back();
      --batch_count_;
      return true;  // The batch's share of `busy_` is now this worker's.
    }
    if (!wanted_) wanted_ = true;
    back_off(round);
  }
  return false;
}

}  // namespace hearth
