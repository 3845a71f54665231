#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/events.h"
#include "heap/heap.h"
#include "heap/old_collection.h"
#include "heap/sizing.h"
#include "heap/statistics.h"

namespace hearth {

// Runs collections, resizes the spaces after them and keeps their record.
class Collector {
 public:
  enum class Depth {
    kYoung,  // And whatever is due in the old space.
    kOld,    // Begins a collection of the old space, or ends the one that is under way.
    kFull,
    kLastResort,  // Full, and clears every soft reference.
  };

  void start(const HeapLimits& limits);
  void add_client(HeapClient& client) { old_.add_client(client); }

  // The world is stopped, and no thread is in a critical region. Returns whether the collection was a full one.
  bool collect(std::span<Thread* const> threads, Depth depth, GcCause cause);
  // Gives the young generation what the old one leaves. Eden is empty.
  void resize_young();
  // Leaves no dead object in the old space whose fields are stale. The world is stopped.
  void finish_sweeping();
  // How much of the old space may be occupied without a pause.
  size_t old_allowance() const;

  SizingPolicy& policy() { return policy_; }

 private:
  void collect_young_generation(std::span<Thread* const> threads, uint32_t tenuring_age);
  OldState old_state(bool is_wanted) const;
  int64_t old_budget() const;
  Pause take_old_step(std::span<Thread* const> threads, OldStep step, Depth depth);
  void verify();
  void resume_background_work();
  void work();
  void record(Pause pause, const PoolUsages& before, int64_t start_nanos, GcCause cause);

  SizingPolicy policy_;
  OldCollection old_;
  size_t eden_bottom_ = 0;     // Where the stress mode has allocation start, as an offset.
  size_t survived_bytes_ = 0;  // In the latest young collection: the best guess at the next one's work.
  std::array<AddressRange, 2> pages_to_prepare_{};
};

extern constinit Immortal<Collector> collector;

}  // namespace hearth
