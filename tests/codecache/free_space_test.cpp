#include "codecache/free_space.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace hearth {
namespace {

using Range = FreeSpace::Range;

TEST(FreeSpace, TakesTheSmallestHoleThatFits) {
  FreeSpace space(100);
  for (const uint32_t size : {30, 10, 20, 10}) ASSERT_TRUE(space.take(size));
  space.give_back({0, 30});
  space.give_back({40, 20});
  EXPECT_EQ(space.take(15), 40U);
  EXPECT_EQ(space.take(5), 55U);
  EXPECT_EQ(space.take(31), std::nullopt);
  EXPECT_EQ(space.take(30), 0U);
  EXPECT_EQ(space.take(30), 70U);
  EXPECT_EQ(space.used(), 100U);
  EXPECT_EQ(space.take(UINT32_MAX), std::nullopt);
}

// The free run of bytes around `at`.
Range free_run(const std::vector<bool>& is_used, uint32_t at) {
  Range run{at, 0};
  while (run.start > 0 && !is_used[run.start - 1]) --run.start;
  while (run.start + run.size < is_used.size() && !is_used[run.start + run.size]) ++run.size;
  return run;
}

TEST(FreeSpace, AgreesWithAMapOfEveryByte) {
  constexpr uint32_t kCapacity = 512;
  std::minstd_rand random(1);
  FreeSpace space(kCapacity);
  std::vector<bool> is_used(kCapacity);
  std::vector<Range> taken;
  for (int step = 0; step < 4000; ++step) {
    if (taken.empty() || random() % 5 < 3) {
      const auto size = static_cast<uint32_t>(1 + random() % 40);
      const std::optional<uint32_t> start = space.take(size);
      ASSERT_EQ(start.has_value(), std::search_n(is_used.begin(), is_used.end(), size, false) != is_used.end());
      if (!start) continue;
      ASSERT_EQ(std::count(is_used.begin() + *start, is_used.begin() + *start + size, true), 0);
      std::fill_n(is_used.begin() + *start, size, true);
      taken.push_back({*start, size});
    } else {
      std::swap(taken[random() % taken.size()], taken.back());
      std::fill_n(is_used.begin() + taken.back().start, taken.back().size, false);
      const Range expected = free_run(is_used, taken.back().start);
      const Range merged = space.give_back(taken.back());
      ASSERT_EQ(merged.start, expected.start);
      ASSERT_EQ(merged.size, expected.size);
      taken.pop_back();
    }
    ASSERT_EQ(space.used(), std::count(is_used.begin(), is_used.end(), true));
  }
  for (const Range range : taken) space.give_back(range);
  EXPECT_EQ(space.frontier(), 0U);
  EXPECT_EQ(space.take(kCapacity), 0U);
}

}  // namespace
}  // namespace hearth
