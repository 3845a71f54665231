#include "heap/compaction.h"

#include <cstring>

#include "heap/gaps.h"
#include "heap/pages.h"
#include "heap/root_tables.h"
#include "heap/spaces.h"
#include "heap/workers.h"

namespace hearth {
namespace {

constexpr size_t kStripeSize = 256 * kKiB;

// Nothing below `first_gap` moves: not null, a mirror, nor the old objects that are packed already.
Ref new_address(const LiveMap& marks, uintptr_t first_gap, Ref object) {
  return object.address() < first_gap ? object : marks.destination_of(object);
}

void update_references_in(AddressRange range, uintptr_t first_gap) {
  static_assert(LiveMap::kBlockSize == 2 * SlotBitmap::kBytesPerWord);
  const LiveMap marks = spaces->marks;
  for (uintptr_t base = range.start; base < range.end; base += SlotBitmap::kBytesPerWord) {
    const uint64_t live = marks.live_slots_at(base);
    if (live == 0) continue;
    SlotBitmap::for_each_slot(base, spaces->slots.bits_at(base) & live,
                              [&](Ref* slot) { *slot = new_address(marks, first_gap, *slot); });
  }
}

void slide_down(AddressRange range) {
  const LiveMap& marks = spaces->marks;
  uintptr_t target = range.start;
  for (uintptr_t at = marks.find(range, true); at < range.end;) {
    const AddressRange run{at, marks.find({at, range.end}, false)};
    std::memmove(reinterpret_cast<void*>(target), reinterpret_cast<void*>(run.start), run.size());
    spaces->slots.move_down(run, target);
    target += run.size();
    at = marks.find({run.end, range.end}, true);
  }
  spaces->slots.clear({target, range.end});
}

}  // namespace

void compact_heap(std::span<const MarkedRoot> roots, int workers) {
  LiveMap& marks = spaces->marks;
  const AddressRange mirrors = spaces->mirrors.in_use();
  const AddressRange old = spaces->old.in_use();
  spaces->mirrors.sweep(marks, spaces->slots);
  const uintptr_t new_top = marks.plan_compaction(old);
  const uintptr_t first_gap = marks.find(old, false);

  visit_weak_roots([&](Ref* root) { *root = marks.is_marked(*root) ? new_address(marks, first_gap, *root) : Ref(); });
  for (const auto& [root, object] : roots) *root = new_address(marks, first_gap, object);
  update_references_in(mirrors, first_gap);
  Claims stripes((old.size() + kStripeSize - 1) / kStripeSize);
  run_on_workers(workers, [&](int /*number*/) {
    while (const std::optional<size_t> stripe = stripes.next()) {
      const uintptr_t start = old.start + *stripe * kStripeSize;
      update_references_in({start, std::min(start + kStripeSize, old.end)}, first_gap);
    }
  });
  slide_down({first_gap, old.end});
  spaces->holes.clear();

  spaces->old.reset_top(align_up(new_top, kCardSize));
  mark_gap({new_top, spaces->old.top()});
  for (const AddressRange range : {mirrors, old}) {
    marks.clear(range);
    // Nothing is young, and promotion counts on the cards above the top being clean.
    const uintptr_t cards = address_of(gc_fast_paths.card_table);
    release_pages(cards + range.start / kCardSize, cards + range.end / kCardSize + 1);
  }
}

}  // namespace hearth
