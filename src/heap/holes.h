#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "base/lock.h"
#include "heap/space.h"
#include "model/object.h"

namespace hearth {

// The room that a sweep has found between the old space's objects. Each hole is a marked gap with no slots.
// Any thread may add and take.
class Holes {
 public:
  static constexpr size_t kSmallest = 48;
  static constexpr size_t kLeastLarge = 32 * kKiB;

  struct Small {
    Ref start;
    Ref end;

    AddressRange range() const { return {start.address(), end.address()}; }
  };
  // No two batches touch the same card, so their takers stay apart in the slot bitmap.
  using Batch = std::vector<Small>;

  void add_batch(Batch batch);
  // Empty if there is none.
  Batch take_batch();

  // These two deal in whole cards, which are clean. Taking returns 0 if no hole is that large.
  void add_large(AddressRange hole);
  uintptr_t take_large(size_t bytes);

  void clear();
  size_t bytes() const { return bytes_; }

 private:
  struct Lists {
    std::vector<Batch> batches;
    std::multimap<size_t, uintptr_t> large;  // By size.
  };

  Guarded<Lists, Rank::kLeaf> lists_;
  std::atomic<size_t> bytes_ = 0;
};

}  // namespace hearth
