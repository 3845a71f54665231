#include "heap/sweep.h"

#include <algorithm>

#include "base/stress.h"
#include "heap/gaps.h"
#include "heap/spaces.h"

namespace hearth {
namespace {

constexpr size_t kStepSize = 4 * kMiB;
constexpr size_t kBatchSize = 16 * kKiB;

}  // namespace

Sweep::Sweep(size_t live_bytes) : left_(spaces->old.in_use()) {
  spaces->holes.clear();  // They are unmarked, and so are found again, joined to their dead neighbours.
  spaces->unswept_bytes = left_.size() - std::min(live_bytes, left_.size());
  spaces->old.reset_top(left_.end);  // So that it zeroes what is claimed from a hole.
}

void Sweep::step() {
  LiveMap& marks = spaces->marks;
  const uintptr_t start = left_.start;
  const uintptr_t stop = std::min(start + kStepSize, left_.end);
  while (left_.start < stop && (left_.start = marks.find({left_.start, stop}, false)) < stop) {
    const AddressRange dead{left_.start, marks.find(left_, true)};
    free(dead);
    left_.start = dead.end;
  }
  marks.clear({start, align_down(left_.start, LiveMap::kBlockSize)});
  if (!is_done()) return;
  close_batch();
  spaces->unswept_bytes = 0;
}

void Sweep::free(AddressRange dead) {
  const size_t unswept = spaces->unswept_bytes;
  spaces->unswept_bytes.store(unswept - std::min(unswept, dead.size()), std::memory_order_relaxed);
  spaces->slots.clear(dead);
  if (stress(Stress::kMoveObjects)) poison(dead);
  const AddressRange cards{align_up(dead.start, kCardSize), align_down(dead.end, kCardSize)};
  if (cards.start + Holes::kLeastLarge > cards.end) return add_small(dead);
  add_small({dead.start, cards.start});
  spaces->holes.add_large(cards);
  add_small({cards.end, dead.end});
}

void Sweep::add_small(AddressRange hole) {
  mark_gap(hole);
  if (hole.size() < Holes::kSmallest) {
    wasted_bytes_ += hole.size();
    return;
  }
  if (batch_bytes_ >= kBatchSize && align_up(batch_.back().end.address(), kCardSize) <= hole.start) close_batch();
  batch_.push_back({Ref::at(hole.start), Ref::at(hole.end)});
  batch_bytes_ += hole.size();
}

void Sweep::close_batch() {
  std::ranges::reverse(batch_);  // They are used from the back.
  spaces->holes.add_batch(std::exchange(batch_, {}));
  batch_bytes_ = 0;
}

}  // namespace hearth
