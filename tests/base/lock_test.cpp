#include "base/lock.h"

#include <gtest/gtest.h>

#include <deque>
#include <thread>
#include <vector>

namespace hearth {
namespace {

constexpr int kSteps = 5000;

TEST(Locks, HandEveryItemToOneOfSeveralWaiters) {
  constexpr int kWaiters = 4;
  Guarded<std::deque<int>, Rank::kLeaf> queue;
  Condition has_item;
  int64_t total = 0;  // Under the queue's lock.
  {
    std::vector<std::jthread> waiters(kWaiters);
    for (std::jthread& waiter : waiters) {
      waiter = std::jthread([&] {
        for (int step = 0; step < kSteps; ++step) {
          const auto items = queue.lock();
          while (items->empty()) items.wait(has_item);
          total += items->front();
          items->pop_front();
        }
      });
    }
    for (int item = 1; item <= kWaiters * kSteps; ++item) {
      queue.lock()->push_back(item);
      has_item.notify_all();
    }
  }
  EXPECT_EQ(total, int64_t{kWaiters * kSteps} * (kWaiters * kSteps + 1) / 2);
}

TEST(Locks, ParkersLoseNoPermit) {
  Parker parkers[2];
  std::atomic<int> turn = 0;
  int steps = 0;
  const auto play = [&](int own) {
    for (int step = 0; step < kSteps; ++step) {
      while (turn != own) parkers[own].park();
      ++steps;
      turn = 1 - own;
      parkers[1 - own].unpark();
    }
  };
  std::thread other(play, 1);
  play(0);
  other.join();
  EXPECT_EQ(steps, 2 * kSteps);
}

}  // namespace
}  // namespace hearth
