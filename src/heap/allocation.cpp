// The slow path of allocation: a new buffer, a place outside any buffer, or a collection.
#include <algorithm>

#include "base/events.h"
#include "base/stress.h"
#include "heap/collection_gate.h"
#include "heap/collector.h"
#include "heap/spaces.h"

namespace hearth {
namespace {

using Depth = Collector::Depth;

constexpr size_t kSmallestTlab = 2 * kKiB;

// Memory that is claimed but not yet zeroed: the object, and the thread's next buffer if there is more.
struct Claim {
  Space* space = nullptr;
  AddressRange range;

  explicit operator bool() const { return range.start != 0; }
};

Claim claim_from(Space& space, size_t bytes) {
  const uintptr_t start = space.claim(bytes);
  return {&space, {start, start + bytes}};
}

// A busy thread takes several buffers at once, so that what it prefetches beyond one is its own.
Claim claim_buffer(const Mutator& m, size_t bytes) {
  constexpr size_t kLargestStock = 16 * kLargestTlab;
  static constinit thread_local AddressRange stock;
  static constinit thread_local int64_t stock_epoch = 0;
  Space& eden = spaces->eden;
  const int64_t epoch = heap_statistics.young.count + heap_statistics.full.count;
  if (std::exchange(stock_epoch, epoch) != epoch || stock.size() < bytes) {
    const size_t wanted = std::min({m.allocated_bytes / 64, eden.capacity() / 32, kLargestStock});
    const Claim claim = claim_from(eden, std::max<size_t>(wanted / bytes, 1) * bytes);
    stock = claim ? claim.range : AddressRange();
    if (!claim) return claim_from(eden, bytes);
  }
  stock.start += bytes;
  return {&eden, {stock.start - bytes, stock.start}};
}

Claim claim_in_eden(const Mutator& m, size_t bytes) {
  Space& eden = spaces->eden;
  // A thread that allocates little takes little, so that thousands of them fit.
  const size_t tlab = std::clamp(std::min(m.allocated_bytes / 8, eden.capacity() / 64), kSmallestTlab, kLargestTlab);
  const size_t left_in_buffer = size_t{m.tlab.end - m.tlab.top} * kObjectAlignment;
  if (left_in_buffer < tlab / 16 && bytes < tlab && !stress(Stress::kMoveObjects)) {
    if (const Claim claim = claim_buffer(m, align_up(tlab, 64))) return claim;
  }
  return claim_from(eden, bytes);
}

Claim claim_in_old(size_t bytes, size_t ceiling) {
  static constinit Mutex mutex{Rank::kHeap};
  const LockGuard guard(mutex);
  bytes = align_up(bytes, kCardSize);
  if (const uintptr_t hole = spaces->holes.take_large(bytes)) return {&spaces->old, {hole, hole + bytes}};
  return spaces->old.used() + bytes <= ceiling ? claim_from(spaces->old, bytes) : Claim();
}

// What the old space may grow to while the young generation keeps its size.
size_t old_ceiling_beside_young() {
  const size_t young = spaces->eden.capacity() + spaces->survivors().used();
  const size_t max = collector->policy().limits().max;
  return max - std::min(young, max);
}

bool belongs_in_eden(size_t bytes) { return bytes <= spaces->eden.capacity() / 2; }

Claim claim_without_collecting(const Mutator& m, size_t bytes) {
  if (belongs_in_eden(bytes)) return claim_in_eden(m, bytes);
  if (spaces->old_occupied() + bytes > collector->old_allowance()) return {};
  return claim_in_old(bytes, old_ceiling_beside_young());
}

// Eden is empty, so it can give way to an object that is too large for it.
Claim claim_after_full_collection(const Mutator& m, size_t bytes) {
  if (belongs_in_eden(bytes)) return claim_in_eden(m, bytes);
  constexpr size_t kLeastUsefulEden = 32 * kKiB;
  const Claim claim = claim_in_old(bytes, collector->policy().limits().max - kLeastUsefulEden);
  collector->resize_young();
  return claim;
}

// Claims before the world goes on, so that no other thread takes the room.
Claim collect_and_claim(const Mutator& m, std::span<Thread* const> threads, size_t bytes) {
  const bool young_may_do = belongs_in_eden(bytes);
  if (!collector->collect(threads, young_may_do ? Depth::kYoung : Depth::kOld, GcCause::kAllocation)) {
    const Claim claim =
        belongs_in_eden(bytes) ? claim_in_eden(m, bytes) : claim_in_old(bytes, old_ceiling_beside_young());
    if (claim) return claim;
    collector->collect(threads, Depth::kFull, GcCause::kAllocation);
  }
  const bool is_thrashing = collector->policy().take_thrashing_verdict();
  if (const Claim claim = is_thrashing ? Claim() : claim_after_full_collection(m, bytes)) return claim;
  collector->collect(threads, Depth::kLastResort, GcCause::kAllocation);
  if (is_thrashing && collector->policy().is_nearly_full()) return {};
  return claim_after_full_collection(m, bytes);
}

Claim claim_memory(Mutator& m, size_t bytes) {
  for (;;) {
    Claim claim = claim_without_collecting(m, bytes);
    if (claim) return claim;
    if (m.critical_depth != 0) return claim_in_old(bytes, old_ceiling_beside_young());
    const auto collect = [&](std::span<Thread* const> threads) { claim = collect_and_claim(m, threads, bytes); };
    if (try_with_movable_objects(m, collect)) return claim;
  }
}

// Stress::kMoveObjects: a collection at a seeded share of allocations, and now and then of the old space.
void collect_by_chance(Mutator& m) {
  constexpr uint64_t kYoungCollectionsPerFull = 192;
  const uint64_t random = next_stress_number();
  if ((random >> 32) % options().stress_interval != 0 || m.critical_depth != 0) return;
  const uint64_t lot = (random >> 16) % kYoungCollectionsPerFull;
  const Depth depth = lot == 0 ? Depth::kFull : lot == 1 ? Depth::kOld : Depth::kYoung;
  try_with_movable_objects(
      m, [&](std::span<Thread* const> threads) { collector->collect(threads, depth, GcCause::kDiagnostic); });
}

}  // namespace

Ref allocate_slowly(Mutator& m, Class& cls, size_t bytes) {
  if (stress(Stress::kMoveObjects)) collect_by_chance(m);
  const Claim claim = claim_memory(m, bytes);
  if (!claim) return {};
  const bool is_old = claim.space == &spaces->old;
  claim.space->zero(claim.range, claim.range.size() <= kLargestTlab);
  const Ref object = Ref::at(claim.range.start);
  object.field<LowPtr<Class>>(kClassOffset) = &cls;
  if (is_old) {
    spaces->slots.add_object(object, cls, bytes);
  } else if (claim.range.size() > bytes) {
    retire_tlab(m);
    m.tlab = {Ref::at(claim.range.start + bytes).bits(), Ref::at(claim.range.end).bits()};
  }
  m.allocated_bytes += is_old ? bytes : claim.range.size();
  if (event_enabled<Allocated>()) emit(Allocated{&cls, claim.range.size()});
  return object;
}

int64_t allocated_bytes(const Thread& thread) {
  const int64_t unused = int64_t{load_acquire(thread.tlab.end)} - load_acquire(thread.tlab.top);
  const int64_t unused_bytes = std::clamp<int64_t>(unused * kObjectAlignment, 0, kLargestTlab);
  return static_cast<int64_t>(load_acquire(thread.allocated_bytes)) - unused_bytes;
}

Ref try_allocate_mirror(Mutator& m, Class& mirror_class, Class& described) {
  if (const Ref mirror = spaces->mirrors.allocate(mirror_class, described, spaces->slots)) return mirror;
  collect_all(m, GcCause::kMetadata);
  return spaces->mirrors.allocate(mirror_class, described, spaces->slots);
}

}  // namespace hearth
