#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "heap/heap.h"
#include "heap/sizing.h"
#include "heap/statistics.h"

namespace hearth {

// Runs collections, resizes the spaces after them and keeps their record.
class Collector {
 public:
  enum class Depth {
    kYoung,  // Or full, if that is due.
    kFull,
    kLastResort,  // Full, and clears every soft reference.
  };

  void start(const HeapLimits& limits);
  void add_client(HeapClient& client) { clients_.push_back(&client); }

  // The world is stopped, and no thread is in a critical region. Returns whether the collection was a full one.
  bool collect(std::span<Thread* const> threads, Depth depth, GcCause cause);
  // Gives the young generation what the old one leaves. Eden is empty.
  void resize_young();

  SizingPolicy& policy() { return policy_; }

 private:
  void collect_young_generation(std::span<Thread* const> threads, uint32_t tenuring_age);
  void collect_old_generation(std::span<Thread* const> threads, bool clears_soft_references);
  void unload_dead_loaders();
  void record(CollectorRecord& kind, const PoolUsages& before, int64_t start_nanos, GcCause cause);

  SizingPolicy policy_;
  std::vector<HeapClient*> clients_;
  size_t eden_bottom_ = 0;     // Where the stress mode has allocation start, as an offset.
  size_t survived_bytes_ = 0;  // In the latest young collection: the best guess at the next one's work.
};

extern constinit Immortal<Collector> collector;

}  // namespace hearth
