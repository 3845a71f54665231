#pragma once

#include <cstddef>
#include <cstdint>

#include "base/lock.h"
#include "heap/fast_paths.h"
#include "heap/holes.h"
#include "heap/live_map.h"
#include "heap/mirror_space.h"
#include "heap/slot_bitmap.h"
#include "heap/space.h"

namespace hearth {

inline constexpr size_t kCardSize = size_t{1} << GcFastPaths::kCardShift;

// The heap's memory, from low addresses to high: mirrors, old, survivor 0, eden, survivor 1. So one comparison tells
// young from not, and eden forms one range with whichever survivor space is in use.
//
// The old space has addresses for the whole heap, so a promotion cannot fail; the heap's limit is enforced afterwards.
// Its top and each claim on it are multiples of kCardSize, which keeps claimants apart in `slots`.
struct Spaces {
  // False if there is no address space for it.
  bool reserve(size_t old_bytes, size_t eden_bytes, size_t survivor_bytes);

  bool is_young(Ref object) const { return object.address() >= old.reserved().end; }
  Space& survivors() { return survivor_spaces[survivor_index]; }
  Space& next_survivors() { return survivor_spaces[1 - survivor_index]; }
  uintptr_t end() const { return survivor_spaces[1].reserved().end; }
  // The old space's bytes that are not known to be free.
  size_t old_occupied() const { return old.used() - std::min(holes.bytes() + unswept_bytes, old.used()); }

  MirrorSpace mirrors;
  Space old;
  Holes holes;
  std::atomic<size_t> unswept_bytes = 0;  // Dead, and not yet among the holes.
  alignas(64) Space eden;
  alignas(64) Space survivor_spaces[2];
  int survivor_index = 0;
  SlotBitmap slots;
  LiveMap marks;
};

extern Immortal<Spaces> spaces;

}  // namespace hearth
