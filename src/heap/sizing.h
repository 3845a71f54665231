#pragma once

// How big the generations are, and when to collect the old one. Pure policy: it touches no memory and reads no clock.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/options.h"

namespace hearth {

struct HeapLimits {
  size_t max = 0;      // Of all spaces together.
  size_t initial = 0;  // No full collection is needed below this.
  size_t min_eden = 0;
  size_t max_eden = 0;
  int64_t pause_nanos = 0;  // A goal.

  size_t max_survivors() const { return survivors_for(max_eden); }
  // Promotion wastes a little at the end of each buffer, and may briefly take the old space past `max`.
  size_t old_reservation() const { return align_up(max + max_eden / 4 + 8 * kMiB, 2 * kMiB); }

  static size_t survivors_for(size_t eden) { return eden / 4; }
};

// What the options come to on a machine with that much memory. Nothing if they cannot be met; `problem` says why.
std::optional<HeapLimits> heap_limits(const Options& options, uint64_t memory, std::string& problem);

struct OldState {
  size_t occupied = 0;
  size_t extent = 0;  // With the holes.
  size_t wasted = 0;  // Part of `occupied`, which only compaction frees.
  bool is_marking = false;
  bool has_caught_up = false;
  bool is_wanted = false;  // An allocation waits for a collection.
};

// What a pause does for the old space. From kBegin on, it first promotes everything.
enum class OldStep : uint8_t { kNone, kHelpMarking, kBegin, kTryToFinish, kFinish, kCompact };

class SizingPolicy {
 public:
  constexpr SizingPolicy() = default;
  explicit SizingPolicy(const HeapLimits& limits);

  // `interval` is the time from the end of the previous collection of that kind to the end of this one.
  void note_young_collection(int64_t pause, int64_t interval, size_t old_used, size_t survived,
                             std::span<const size_t> bytes_by_age);
  void note_old_collection(int64_t cost, int64_t interval, size_t live);

  // Eden's size with that much in the old space: what is wanted, or what is left.
  size_t eden_capacity(size_t old_used) const;
  // How much of eden keeps its pages. What it gave up only to shorten a pause, it will soon want back.
  size_t eden_to_keep(size_t old_used) const;
  uint32_t tenuring_age() const { return tenuring_age_; }
  // How much of the old space is occupied when its collection should begin, and when it must end.
  size_t old_threshold() const { return old_threshold_; }
  size_t old_limit() const { return old_limit_; }
  OldStep old_step(const OldState& old) const;
  // The part of a pause that goes to marking or sweeping. A compaction takes about twice its marking.
  int64_t old_budget() const { return limits_.pause_nanos / 8; }
  size_t live_bytes() const { return live_; }
  bool is_nearly_full() const { return live_ > limits_.max - limits_.max / 50; }
  // Whether full collections have for a while taken nearly all the time and freed nearly nothing. Says so only once.
  bool take_thrashing_verdict();

  const HeapLimits& limits() const { return limits_; }

 private:
  void set_old_thresholds();

  HeapLimits limits_;
  size_t wanted_eden_ = 0;
  size_t affordable_eden_ = SIZE_MAX;  // By the goal for pauses.
  int64_t costly_pause_nanos_ = 0;     // Since eden last grew.
  uint32_t tenuring_age_ = 2;
  int cheap_young_collections_ = 0;  // In a row.
  size_t live_ = 0;
  size_t headroom_factor_ = 1;
  size_t old_threshold_ = 0;
  size_t old_limit_ = 0;
  int futile_full_collections_ = 0;  // In a row.
};

}  // namespace hearth
