#include "codecache/accounts.h"

#include <gtest/gtest.h>

namespace hearth {
namespace {

using enum CodeAccount;

TEST(CodeAccounts, ASegmentWithRoomHasTheSizeAskedFor) {
  const CodeCacheUsage usage{.capacity = 8 * kMiB, .used = 2 * kMiB, .profiled = kMiB};
  EXPECT_EQ(size_of(kProfiled, usage, 3 * kMiB), 3 * kMiB);
  EXPECT_EQ(size_of(kNonProfiled, usage, 3 * kMiB), 5 * kMiB);
}

TEST(CodeAccounts, NoSegmentIsFullWhileTheOtherHasRoom) {
  constexpr size_t kCapacity = 64 * kKiB;
  for (const size_t asked : {size_t{0}, kKiB, kCapacity / 2, kCapacity}) {
    for (size_t used = 0; used <= kCapacity; used += kKiB) {
      for (size_t profiled = 0; profiled <= used; profiled += kKiB) {
        const CodeCacheUsage usage{.capacity = kCapacity, .used = used, .profiled = profiled};
        ASSERT_EQ(size_of(kProfiled, usage, asked) + size_of(kNonProfiled, usage, asked), kCapacity);
        for (const CodeAccount segment : {kProfiled, kNonProfiled}) {
          ASSERT_GE(size_of(segment, usage, asked), used_by(segment, usage) + (used < kCapacity ? 1 : 0));
        }
      }
    }
  }
}

}  // namespace
}  // namespace hearth
