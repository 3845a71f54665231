#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

#include "base/function_ref.h"
#include "base/lock.h"
#include "heap/live_map.h"
#include "heap/slot_bitmap.h"
#include "heap/space.h"

namespace hearth {

// The java.lang.Class objects, which hold the static fields and so must not move.
class MirrorSpace {
 public:
  // False if there is no address space for it.
  bool reserve();

  // Null if the space is full.
  Ref allocate(Class& mirror_class, Class& described, SlotBitmap& slots);
  // Frees the mirrors that are not marked, and joins neighbouring gaps. Needs a stopped world.
  void sweep(const LiveMap& marks, SlotBitmap& slots);

  // Needs a stopped world.
  void for_each_mirror(FunctionRef<void(Ref)> visit) const;

  AddressRange in_use() const { return space_.in_use(); }

 private:
  uintptr_t take(size_t bytes);

  Mutex mutex_{Rank::kHeap};
  Space space_;
  std::multimap<size_t, uintptr_t> gaps_;  // By size.
};

}  // namespace hearth
