#include "thread/safepoint.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <thread>
#include <vector>

namespace hearth {
namespace {

// Each thread changes its own count only while it runs, and reads the others' only in a stopped world.
TEST(StoppedWorld, SeesNoThreadInMidStep) {
  constexpr int kThreads = 4;
  constexpr int kSteps = 2000;
  std::array<int, kThreads> halves{};
  int stops = 0;
  const auto run = [&](int& own) {
    Thread& thread = Thread::attach();
    for (int step = 0; step < kSteps; ++step) {
      const InVm vm(thread);
      ++own;
      std::this_thread::yield();
      ++own;
      if (step % 50 != 0) continue;
      const StoppedWorld world(vm.mutator());
      stops += std::ranges::all_of(halves, [](int count) { return count % 2 == 0; }) ? 1 : 0;
    }
    Thread::detach();
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int& own : halves) threads.emplace_back(run, std::ref(own));
  }
  EXPECT_EQ(stops, kThreads * kSteps / 50);
}

}  // namespace
}  // namespace hearth
