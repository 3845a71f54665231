#pragma once

// The memory pools and their managers, and the one bean that stands for each. The caller is running.

#include <cstdint>
#include <optional>

#include "heap/statistics.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth::management {

// The first three as in HeapPool, the last six as in CodeAccount. The pools whose names start with "Code" add up to
// what the budget holds, so the fixed code has a pool of its own.
enum class Pool : uint8_t {
  kEden,
  kSurvivor,
  kOld,
  kMetaspace,
  kNonMethod,
  kCodeCache,
  kProfiled,
  kNonProfiled,
  kFixedCode,
  kSideTables
};
enum class Manager : uint8_t { kYoung, kFull, kMetaspace, kCodeCache, kCodeSupport };
inline constexpr int kPoolCount = raw(Pool::kSideTables) + 1;
inline constexpr int kManagerCount = 5;

inline bool is_in_heap(Pool pool) { return raw(pool) < kHeapPoolCount; }
inline bool is_collector(Manager manager) { return manager <= Manager::kFull; }
inline const CollectorRecord& record_of(Manager collector) {
  return collector == Manager::kYoung ? heap_statistics.young : heap_statistics.full;
}
// The code cache is either one pool or three.
bool exists(Pool pool);
bool manages(Manager manager, Pool pool);
const char* name_of(Manager manager);

Result<Ref> bean_of(Mutator& m, Pool pool);
Result<Ref> bean_of(Mutator& m, Manager manager);
std::optional<Pool> pool_of_bean(Ref bean);
std::optional<Manager> manager_of_bean(Ref bean);

HeapUsage usage_of(Pool pool);
HeapUsage peak_usage_of(Pool pool);
void reset_peak_usage(Pool pool);
// For usage thresholds: of a code pool, its highest usage since the last call; of another, its usage.
HeapUsage take_recent_usage(Pool pool);
// The latest collection that reclaimed a heap pool; its count is 0 if there has been none.
const CollectorRecord& latest_collection_of(Pool pool);

Result<Ref> new_memory_usage(Mutator& m, const HeapUsage& usage);
// One for each pool that exists. A collection records only the heap's; the others are as they are now.
Result<Ref> new_memory_usages(Mutator& m, const PoolUsages& heap_pools);

}  // namespace hearth::management
