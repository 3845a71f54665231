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
  policy.note_young_collection(1, 1000, 0, 0, ages);
  EXPECT_EQ(policy.eden_capacity(0), 8 * kMiB);
  policy.note_young_collection(5'000'000, 50'000'000, 0, 0, ages);
  EXPECT_EQ(policy.eden_capacity(0), 8 * kMiB);
  policy.note_young_collection(5'000'000, 50'000'000, 0, 0, ages);
  EXPECT_EQ(policy.eden_capacity(0), 16 * kMiB);
  EXPECT_EQ(policy.eden_capacity(kGiB - 3 * kMiB), 2 * kMiB);
}

TEST(Sizing, EdenShrinksToMeetTheGoalAndKeepsItsPages) {
  SizingPolicy policy(limits_for({}, 64 * kGiB));
  const size_t ages[8] = {};
  while (policy.eden_capacity(4 * kGiB) < kGiB)
    policy.note_young_collection(10'000'000, 20'000'000, 4 * kGiB, 200 * kMiB, ages);
  EXPECT_EQ(policy.eden_capacity(4 * kGiB), kGiB);
  policy.note_young_collection(267'000'000, 300'000'000, 4 * kGiB, 200 * kMiB, ages);
  EXPECT_EQ(policy.eden_capacity(4 * kGiB) / kMiB, 255U);
  EXPECT_EQ(policy.eden_to_keep(4 * kGiB), kGiB);
}

TEST(Sizing, TheOldSpaceIsCompactedOnlyIfSweepingWillNotDo) {
  SizingPolicy policy(limits_for({}, 8 * kGiB));
  policy.note_old_collection(1, 1000, kGiB);
  const size_t due = policy.old_threshold();
  const size_t limit = policy.old_limit();
  EXPECT_EQ(due, 1536 * kMiB);
  EXPECT_EQ(policy.old_step({.occupied = due - 1, .extent = limit}), OldStep::kNone);
  EXPECT_EQ(policy.old_step({.occupied = due, .extent = due}), OldStep::kBegin);
  EXPECT_EQ(policy.old_step({.occupied = due, .extent = due, .is_marking = true}), OldStep::kNone);
  EXPECT_EQ(policy.old_step({.occupied = limit - 1, .extent = limit, .is_marking = true}), OldStep::kHelpMarking);
  EXPECT_EQ(policy.old_step({.occupied = limit, .extent = limit, .is_marking = true}), OldStep::kFinish);
  EXPECT_EQ(policy.old_step({.occupied = due, .extent = due, .wasted = 300 * kMiB}), OldStep::kCompact);
  EXPECT_EQ(policy.old_step({.occupied = kGiB, .extent = 2000 * kMiB}), OldStep::kCompact);
}

}  // namespace
}  // namespace hearth
