#include "heap/spaces.h"

#include <cstring>

#include "heap/access.h"

namespace hearth {

Immortal<Spaces> spaces;

bool Spaces::reserve(size_t old_bytes, size_t eden_bytes, size_t survivor_bytes) {
  constexpr size_t kPadding = 2 * kMiB;  // Kernels may read a little past an array.
  const size_t total = old_bytes + eden_bytes + 2 * survivor_bytes;
  const uintptr_t start = address_of(reserve_between(kLowMemoryLimit, kHeapAddressLimit, total + kPadding));
  if (start == 0) return false;
  old.place(start, old_bytes);
  survivor_spaces[0].place(old.reserved().end, survivor_bytes);
  eden.place(survivor_spaces[0].reserved().end, eden_bytes);
  survivor_spaces[1].place(eden.reserved().end, survivor_bytes);
  gc_fast_paths.card_table = static_cast<uint8_t*>(reserve_low(end() / kCardSize + 1));
  return gc_fast_paths.card_table != nullptr && mirrors.reserve() && slots.reserve(old.reserved().end) &&
         marks.reserve(old.reserved().end);
}

void mark_cards(const Ref* first, size_t count) {
  if (count == 0 || address_of(first) >= spaces->old.reserved().end) return;
  const size_t first_card = address_of(first) / kCardSize;
  const size_t last_card = address_of(first + count - 1) / kCardSize;
  std::memset(&gc_fast_paths.card_table[first_card], GcFastPaths::kDirtyCard, last_card - first_card + 1);
}

}  // namespace hearth
