#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/bits.h"

namespace hearth {

struct AddressRange {
  uintptr_t start = 0;
  uintptr_t end = 0;

  size_t size() const { return end - start; }
  bool contains(uintptr_t address) const { return address - start < end - start; }
};

// Reserved addresses that are handed out from the bottom up.
class Space {
 public:
  void place(uintptr_t start, size_t reserved_bytes);

  // Any thread may claim at any time. Returns 0 if there is no room below the limit.
  uintptr_t claim(size_t bytes) {
    for (uintptr_t old_top = top();;) {
      if (old_top + bytes > limit_) return 0;
      if (top_.compare_exchange_weak(old_top, old_top + bytes, std::memory_order_relaxed)) return old_top;
    }
  }
  // Takes back the end of a claim, if nothing has been claimed since.
  void unclaim(AddressRange unused) { top_.compare_exchange_strong(unused.end, unused.start); }
  // Claimed memory may hold old objects. Pages that were never touched are left alone unless `will_touch`.
  void zero(AddressRange claimed, bool will_touch) const;

  // These need a stopped world.
  void reset_top(uintptr_t top);
  void set_capacity(size_t bytes) { limit_ = std::min(start() + bytes, reserved_.end); }
  // What would be claimed next, for a caller that is going to touch it.
  AddressRange next(size_t bytes);
  // Gives back the pages beyond the first `bytes`, which cover all that is in use.
  void release_beyond(size_t bytes);

  uintptr_t start() const { return reserved_.start; }
  uintptr_t top() const { return top_.load(std::memory_order_relaxed); }
  AddressRange reserved() const { return reserved_; }
  AddressRange in_use() const { return {start(), top()}; }
  size_t used() const { return top() - start(); }
  size_t capacity() const { return limit_ - start(); }

 private:
  AddressRange reserved_;
  uintptr_t limit_ = 0;
  uintptr_t touched_end_ = 0;  // Unclaimed memory from here on is zero.
  std::atomic<uintptr_t> top_ = 0;
};

}  // namespace hearth
