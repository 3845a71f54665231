#include "heap/collector.h"

#include "base/events.h"
#include "base/os.h"
#include "heap/background.h"
#include "heap/gaps.h"
#include "heap/pages.h"
#include "heap/references.h"
#include "heap/spaces.h"
#include "heap/verification.h"
#include "heap/workers.h"
#include "heap/young_collection.h"

namespace hearth {
namespace {

constexpr int64_t kStressedBudget = 20'000;

int64_t soft_reference_millis(const SizingPolicy& policy) {
  const size_t free = policy.limits().max - std::min(policy.live_bytes(), policy.limits().max);
  return static_cast<int64_t>(free / kMiB) * options().soft_ref_lru_policy_ms_per_mb;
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

}  // namespace

constinit Immortal<Collector> collector;

PoolUsages heap_pool_usages() {
  SizingPolicy& policy = collector->policy();
  const HeapLimits& limits = policy.limits();
  const auto usage = [](size_t initial, size_t used, size_t capacity, size_t max) {
    return HeapUsage{initial, std::min(used, max), std::min(std::max(used, capacity), max), max};
  };
  const size_t mirrors = spaces->mirrors.in_use().size();
  return {usage(limits.min_eden, spaces->eden.used(), spaces->eden.capacity(), SIZE_MAX),
          usage(0, spaces->survivors().used(), spaces->survivors().capacity(), SIZE_MAX),
          usage(0, spaces->old_occupied() + mirrors, align_up(spaces->old.used() + mirrors, kMiB), limits.max)};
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
  const size_t taken = spaces->old.used() + spaces->survivors().used();
  const size_t eden = policy_.eden_capacity(taken);
  const size_t kept = policy_.eden_to_keep(taken);
  spaces->eden.set_capacity(eden);
  spaces->eden.release_beyond(kept);
  for (Space& survivors : spaces->survivor_spaces) {
    survivors.set_capacity(HeapLimits::survivors_for(kept));
    survivors.release_beyond(survivors.capacity());
  }
}

bool Collector::collect(std::span<Thread* const> threads, Depth depth, GcCause cause) {
  const int64_t start = uptime_nanos();
  stop_background_work();
  for (Thread* thread : threads) retire_tlab(*thread);
  store_release(heap_statistics.present_cause, name_of(cause));
  const PoolUsages before = heap_pool_usages();
  if (event_enabled<CollectionStarted>()) emit(CollectionStarted{});
  const int64_t count = heap_statistics.young.count + heap_statistics.full.count;
  if (kDebug || (stress(Stress::kMoveObjects) && count % 16 == 0)) verify();

  const OldStep step = depth >= Depth::kFull ? OldStep::kCompact : policy_.old_step(old_state(depth == Depth::kOld));
  collect_young_generation(threads, step <= OldStep::kHelpMarking ? policy_.tenuring_age() : 0);
  const Pause pause = take_old_step(threads, step, depth);
  if (pause != Pause::kYoung) {
    if (depth == Depth::kOld) old_.finish_sweeping();
    const int64_t now = uptime_nanos();
    const int64_t cost = pause == Pause::kFull ? now - start : old_.marking_nanos();
    policy_.note_old_collection(cost, now - heap_statistics.full.end_nanos, spaces->old_occupied());
    spaces->old.release_beyond(cause == GcCause::kExplicit ? policy_.limits().initial : policy_.old_threshold());
    if (kDebug || stress(Stress::kMoveObjects)) verify();
  }
  resize_young();
  advance_soft_reference_clock();
  record(pause, before, start, cause);
  announce_pending_references();
  resume_background_work();
  return pause == Pause::kFull;
}

// A page's first touch can cost more than copying objects to it, so a heap that grows fast gets its pages ahead of
// time.
void Collector::resume_background_work() {
  constexpr size_t kLeastToPrepare = 16 * kMiB;
  const size_t expected =
      survived_bytes_ < kLeastToPrepare || spaces->old.used() < 4 * kLeastToPrepare ? 0 : survived_bytes_;
  const size_t growth = 2 * expected - std::min(2 * expected, spaces->holes.bytes() + spaces->unswept_bytes);
  const size_t room = policy_.old_limit() - std::min(spaces->old.used(), policy_.old_limit());
  Space& survivors = spaces->next_survivors();
  pages_to_prepare_ = {survivors.next(std::min(expected, survivors.capacity())),
                       spaces->old.next(std::min(growth, room))};
  if (expected != 0 || old_.has_background_work()) work_in_background([] { collector->work(); });
}

void Collector::work() {
  constexpr size_t kStep = 2 * kMiB;
  for (const AddressRange pages : pages_to_prepare_) {
    for (uintptr_t at = pages.start; at < pages.end && !background_must_stop(); at += kStep) {
      populate_pages(at, std::min(at + kStep, pages.end));
    }
  }
  if (old_.has_background_work()) old_.work();
}

void Collector::finish_sweeping() {
  stop_background_work();
  old_.finish_sweeping();
}

void Collector::verify() {
  old_.finish_sweeping();
  verify_heap();
}

size_t Collector::old_allowance() const {
  return old_.is_marking() && !old_.has_caught_up() ? policy_.old_limit() : policy_.old_threshold();
}

OldState Collector::old_state(bool is_wanted) const {
  return {spaces->old_occupied(), spaces->old.used(),   old_.wasted_bytes(),
          old_.is_marking(),      old_.has_caught_up(), is_wanted};
}

int64_t Collector::old_budget() const { return stress(Stress::kMoveObjects) ? kStressedBudget : policy_.old_budget(); }

Pause Collector::take_old_step(std::span<Thread* const> threads, OldStep step, Depth depth) {
  const int64_t soft_millis = depth == Depth::kLastResort ? INT64_MIN : soft_reference_millis(policy_);
  switch (step) {
    case OldStep::kNone: break;
    case OldStep::kHelpMarking: old_.help_marking(old_budget()); break;
    case OldStep::kBegin: return old_.begin(threads, soft_millis, old_budget()) ? Pause::kFull : Pause::kYoung;
    case OldStep::kTryToFinish: return old_.try_to_finish(threads, old_budget()) ? Pause::kRemark : Pause::kYoung;
    case OldStep::kFinish: old_.try_to_finish(threads, kForever); return Pause::kRemark;
    case OldStep::kCompact: old_.begin(threads, soft_millis, kForever); return Pause::kFull;
  }
  return Pause::kYoung;
}

void Collector::collect_young_generation(std::span<Thread* const> threads, uint32_t tenuring_age) {
  const AddressRange eden = spaces->eden.in_use();
  const AddressRange survivors = spaces->survivors().in_use();
  const int64_t start = uptime_nanos();
  old_.help_sweeping(survived_bytes_, old_budget());
  // Cards and stacks are work too, whatever survives.
  const size_t work = survived_bytes_ + spaces->old.used() / 256 + threads.size() * 4 * kKiB;
  const YoungOutcome outcome = collect_young(threads, tenuring_age, old_.is_marking(), workers_for(work));
  if (old_.is_marking()) old_.retrace(outcome.cleaned_cards);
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
    policy_.note_young_collection(now - start, now - previous, spaces->old.used(), survived_bytes_,
                                  outcome.survivor_bytes_by_age);
  }
}

void Collector::record(Pause pause, const PoolUsages& before, int64_t start_nanos, GcCause cause) {
  CollectorRecord& kind = pause == Pause::kYoung ? heap_statistics.young : heap_statistics.full;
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
    emit(Collected{id, pause, name_of(cause), total_of(before).used, after.used, after.committed,
                   end_nanos - start_nanos});
  }
}

}  // namespace hearth
