#pragma once

// The heap as the management beans see it.

#include <array>
#include <cstdint>

#include "heap/heap.h"

namespace hearth {

enum class HeapPool : uint8_t { kEden, kSurvivor, kOld };
inline constexpr int kHeapPoolCount = 3;
using PoolUsages = std::array<HeapUsage, kHeapPoolCount>;

// A `max` of SIZE_MAX means that the pool has no limit of its own.
PoolUsages heap_pool_usages();

// Another thread may be changing buffers, so its figure can be off by one buffer.
int64_t allocated_bytes(const Thread& thread);

struct CollectorRecord {
  int64_t count = 0;
  int64_t total_nanos = 0;
  // Of the latest collection. Times count from the VM's start.
  int64_t start_nanos = 0;
  int64_t end_nanos = 0;
  PoolUsages before{};
  PoolUsages after{};
};

// Apart from a reset of the peaks, these change only in a stopped world, so a running thread may read them.
struct HeapStatistics {
  static constexpr const char* kNoCause = "No GC";

  CollectorRecord young;
  CollectorRecord full;
  PoolUsages peaks{};  // As of the latest collection.
  size_t reclaimed_bytes = 0;
  const char* last_cause = kNoCause;
  const char* present_cause = kNoCause;
};
inline constinit HeapStatistics heap_statistics;

}  // namespace hearth
