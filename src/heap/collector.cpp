#include "heap/collector.h"

#include <cstring>

#include "base/events.h"
#include "base/os.h"
#include "heap/compaction.h"
#include "heap/marking.h"
#include "heap/pages.h"
#include "heap/references.h"
#include "heap/spaces.h"
#include "heap/verification.h"
#include "heap/workers.h"
#include "heap/young_collection.h"

namespace hearth {
namespace {

// Waking a helper costs about as much as tracing a tenth of this.
constexpr size_t kBytesPerWorker = 512 * kKiB;

int workers_for(size_t bytes) {
  if (bytes < 2 * kBytesPerWorker) return 1;
  return static_cast<int>(std::min<size_t>(bytes / kBytesPerWorker, max_gc_workers()));
}

HeapUsage total_of(const PoolUsages& pools) {
  HeapUsage total{collector->policy().limits().initial, 0, 0, collector->policy().limits().max};
  for (const HeapUsage& pool : pools) {
    total.used += pool.used;
    total.committed += pool.committed;
  }
  total.committed = std::clamp(total.committed, total.initial, total.max);
  total.used = std::min(total.used, total.committed);
  return total;
}

const char* name_of(GcCause cause) {
  switch (cause) {
    case GcCause::kAllocation: return "Allocation Failure";
    case GcCause::kExplicit: return "System.gc()";
    case GcCause::kMetadata: return "Metadata GC Threshold";
    case GcCause::kDiagnostic: break;
  }
  return "Diagnostic Command";
}

// A stale reference then finds no class, instead of a copy of its object that still looks right.
void poison(AddressRange range) { std::memset(reinterpret_cast<void*>(range.start), 0xfe, range.size()); }

}  // namespace

constinit Immortal<Collector> collector;

PoolUsages heap_pool_usages() {
  SizingPolicy& policy = collector->policy();
  const HeapLimits& limits = policy.limits();
  const auto usage = [](size_t initial, size_t used, size_t capacity, size_t max) {
    return HeapUsage{initial, std::min(used, max), std::min(std::max(used, capacity), max), max};
  };
  const size_t old_used = spaces->old.used() + spaces->mirrors.in_use().size();
  return {usage(limits.min_eden, spaces->eden.used(), spaces->eden.capacity(), SIZE_MAX),
          usage(0, spaces->survivors().used(), spaces->survivors().capacity(), SIZE_MAX),
          usage(0, old_used, align_up(old_used, kMiB), limits.max)};
}

HeapUsage heap_usage() { return total_of(heap_pool_usages()); }

void Collector::start(const HeapLimits& limits) {
  policy_ = SizingPolicy(limits);
  // A huge page's first touch is too dear for a short run, and soon repaid once the heap has grown.
  prefer_huge_pages(spaces->old.start() + 8 * kMiB, spaces->old.reserved().end);
  prefer_huge_pages(spaces->eden.start() + 8 * kMiB, spaces->eden.reserved().end);
  resize_young();
  if (!options().always_pre_touch) return;
  const size_t eden = std::max(spaces->eden.capacity(), std::min(limits.max_eden, limits.initial / 3));
  populate_pages(spaces->eden.start(), spaces->eden.start() + eden);
  populate_pages(spaces->old.start(), spaces->old.start() + limits.initial - std::min(eden, limits.initial));
}

void Collector::resize_young() {
  const size_t eden = policy_.eden_capacity(spaces->old.used() + spaces->survivors().used());
  spaces->eden.set_capacity(eden);
  spaces->eden.release_beyond(eden);
  for (Space& survivors : spaces->survivor_spaces) {
    survivors.set_capacity(HeapLimits::survivors_for(eden));
    survivors.release_beyond(survivors.capacity());
  }
}

bool Collector::collect(std::span<Thread* const> threads, Depth depth, GcCause cause) {
  for (Thread* thread : threads) retire_tlab(*thread);
  store_release(heap_statistics.present_cause, name_of(cause));
  const PoolUsages before = heap_pool_usages();
  const int64_t start = uptime_nanos();
  const bool is_full = depth != Depth::kYoung || spaces->old.used() >= policy_.full_threshold();
  if (event_enabled<CollectionStarted>()) emit(CollectionStarted{is_full});
  const int64_t count = heap_statistics.young.count + heap_statistics.full.count;
  if (kDebug || (stress(Stress::kMoveObjects) && count % 16 == 0)) verify_heap();

  collect_young_generation(threads, is_full ? 0 : policy_.tenuring_age());
  if (is_full) {
    collect_old_generation(threads, depth == Depth::kLastResort);
    const int64_t now = uptime_nanos();
    policy_.note_full_collection(now - start, now - heap_statistics.full.end_nanos, spaces->old.used());
    spaces->old.release_beyond(cause == GcCause::kExplicit ? policy_.limits().initial : policy_.full_threshold());
    if (kDebug || stress(Stress::kMoveObjects)) verify_heap();
  }
  resize_young();
  advance_soft_reference_clock();
  record(is_full ? heap_statistics.full : heap_statistics.young, before, start, cause);
  announce_pending_references();
  return is_full;
}

void Collector::collect_young_generation(std::span<Thread* const> threads, uint32_t tenuring_age) {
  const AddressRange eden = spaces->eden.in_use();
  const AddressRange survivors = spaces->survivors().in_use();
  const int64_t start = uptime_nanos();
  // Cards and stacks are work too, whatever survives.
  const size_t work = survived_bytes_ + spaces->old.used() / 256 + threads.size() * 4 * kKiB;
  const YoungOutcome outcome = collect_young(threads, tenuring_age, workers_for(work));
  survived_bytes_ = outcome.promoted_bytes + spaces->survivors().used();

  if (stress(Stress::kMoveObjects)) {
    poison({eden.start + eden_bottom_, eden.end});
    poison(survivors);
    // New objects would otherwise land at once where the stale references point.
    eden_bottom_ = tenuring_age != 0 && eden.size() < spaces->eden.capacity() / 8 ? eden.size() : 0;
    spaces->eden.reset_top(spaces->eden.start() + eden_bottom_);
  } else if (tenuring_age != 0) {
    const int64_t now = uptime_nanos();
    const int64_t previous = std::max(heap_statistics.young.end_nanos, heap_statistics.full.end_nanos);
    policy_.note_young_collection(now - start, now - previous, spaces->old.used(), outcome.survivor_bytes_by_age);
  }
}

void Collector::collect_old_generation(std::span<Thread* const> threads, bool clears_soft_references) {
  const size_t free_mebibytes = (policy_.limits().max - std::min(policy_.live_bytes(), policy_.limits().max)) / kMiB;
  const int64_t soft_reference_millis =
      clears_soft_references ? INT64_MIN
                             : static_cast<int64_t>(free_mebibytes) * options().soft_ref_lru_policy_ms_per_mb;
  const int workers = workers_for(spaces->old.used() / 4);
  compact_heap(mark_heap(threads, soft_reference_millis, workers), workers);
  unload_dead_loaders();
}

void Collector::unload_dead_loaders() {
  std::vector<LoaderData*> dead;
  LoaderData::for_each([&](LoaderData& loader) {
    if (!loader.marked) dead.push_back(&loader);
  });
  if (dead.empty()) return;
  for (HeapClient* client : clients_) client->unload(dead);
  for (LoaderData* loader : dead) LoaderData::destroy(*loader);
}

void Collector::record(CollectorRecord& kind, const PoolUsages& before, int64_t start_nanos, GcCause cause) {
  const int64_t end_nanos = uptime_nanos();
  const auto id = static_cast<uint64_t>(heap_statistics.young.count + heap_statistics.full.count);
  kind = {kind.count + 1,    kind.total_nanos + end_nanos - start_nanos, start_nanos, end_nanos, before,
          heap_pool_usages()};
  for (int pool = 0; pool < kHeapPoolCount; ++pool) {
    if (before[pool].used > heap_statistics.peaks[pool].used) heap_statistics.peaks[pool] = before[pool];
  }
  const HeapUsage after = total_of(kind.after);
  heap_statistics.reclaimed_bytes += total_of(before).used - after.used;
  store_release(heap_statistics.last_cause, name_of(cause));
  store_release(heap_statistics.present_cause, HeapStatistics::kNoCause);
  if (event_enabled<Collected>()) {
    emit(Collected{id, &kind == &heap_statistics.full, name_of(cause), total_of(before).used, after.used,
                   after.committed, end_nanos - start_nanos});
  }
}

}  // namespace hearth
