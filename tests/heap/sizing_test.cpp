#include "heap/sizing.h"

#include <gtest/gtest.h>

namespace hearth {
namespace {

HeapLimits limits_for(const Options& options, uint64_t memory) {
  std::string problem;
  return heap_limits(options, memory, problem).value_or(HeapLimits());
}

TEST(Sizing, DefaultsFollowMemory) {
  EXPECT_EQ(limits_for({}, 8 * kGiB).max, 2 * kGiB);
  EXPECT_EQ(limits_for({}, 128 * kMiB).max, 64 * kMiB);
  const HeapLimits huge = limits_for({}, 1024 * kGiB);
  EXPECT_EQ(huge.max, 29 * kGiB);
  EXPECT_LT(huge.old_reservation() + huge.max_eden + 2 * huge.max_survivors(), 30 * kGiB);
}

TEST(Sizing, RefusesAHeapThatReferencesCannotSpan) {
  Options options;
  options.max_heap_size = 40 * kGiB;
  std::string problem;
  EXPECT_FALSE(heap_limits(options, kGiB, problem));
  EXPECT_TRUE(problem.starts_with("-Xmx40g is too large")) << problem;
}

TEST(Sizing, EdenGrowsWithCostAndYieldsToTheOldSpace) {
  SizingPolicy policy(limits_for({}, 4 * kGiB));
  const size_t ages[8] = {};
  policy.note_young_collection(1, 1000, 0, ages);
  EXPECT_EQ(policy.eden_capacity(0), 8 * kMiB);
  policy.note_young_collection(100, 1000, 0, ages);
  EXPECT_EQ(policy.eden_capacity(0), 16 * kMiB);
  EXPECT_EQ(policy.eden_capacity(kGiB - 3 * kMiB), 2 * kMiB);
}

}  // namespace
}  // namespace hearth
