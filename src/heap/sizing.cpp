#include "heap/sizing.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace hearth {
namespace {

constexpr size_t kGranule = 2 * kMiB;
// With the young generation and the low 2 GB, this fills the 32 GB that a reference can name.
constexpr size_t kLargestHeap = 29 * kGiB;
constexpr size_t kHeapAddresses = 30 * kGiB - 128 * kMiB;
// First touch of memory is dear, so eden starts small and is reused; it grows only when collections cost more.
constexpr size_t kFirstEden = 8 * kMiB;
constexpr size_t kEdenBeyondOld = 128 * kMiB;  // A larger eden must be justified by as much long-lived data.
constexpr size_t kLeastHeadroom = 64 * kMiB;
constexpr uint32_t kHighestTenuringAge = 4;

size_t percent_of(uint64_t bytes, double percentage) {
  return static_cast<size_t>(static_cast<double>(bytes) * percentage / 100);
}

bool takes_more_than(int64_t pause, int64_t interval, double share) {
  return static_cast<double>(pause) > share * static_cast<double>(interval);
}

// About what a young collection can copy in the pause that is aimed at: a byte a nanosecond.
size_t bytes_per_pause(const HeapLimits& limits) { return static_cast<size_t>(limits.pause_nanos); }

}  // namespace

std::optional<HeapLimits> heap_limits(const Options& options, uint64_t memory, std::string& problem) {
  if (std::max(options.max_heap_size, options.initial_heap_size) > kLargestHeap) {
    const bool is_max = options.max_heap_size > kLargestHeap;
    problem = fmt::format(
        "{}{} is too large: Hearth's 32-bit references allow a heap of at most {}", is_max ? "-Xmx" : "-Xms",
        format_scaled_integer(static_cast<int64_t>(is_max ? options.max_heap_size : options.initial_heap_size)),
        format_scaled_integer(kLargestHeap));
    return std::nullopt;
  }
  if (options.max_heap_size != 0 && options.max_heap_size < kGranule) {
    problem = "Too small maximum heap: -Xmx must be at least 2m";
    return std::nullopt;
  }
  if (options.max_ram != 0) memory = options.max_ram;

  HeapLimits limits;
  limits.max = options.max_heap_size;
  if (limits.max == 0) {
    const size_t floor = std::min(percent_of(memory, options.min_ram_percentage), 128 * kMiB);
    limits.max = std::max({percent_of(memory, options.max_ram_percentage), floor, options.initial_heap_size, kGranule});
  }
  limits.max = std::min(align_up(limits.max, kGranule), kLargestHeap);
  // The default percentage of a large machine would let garbage pile up for no gain.
  const bool initial_is_default = options.initial_ram_percentage == Options().initial_ram_percentage;
  limits.initial = options.initial_heap_size != 0 ? options.initial_heap_size
                   : initial_is_default           ? kFirstEden
                                                  : percent_of(memory, options.initial_ram_percentage);
  limits.initial = std::min(align_up(limits.initial, kGranule), limits.max);

  // The young generation is eden and two survivor spaces of a quarter each.
  const size_t max_young =
      options.max_young_size != 0 ? options.max_young_size : std::max(limits.max * 2 / 5, options.young_size);
  const size_t max_eden = std::min(std::min(max_young, limits.max) * 2 / 3, (kHeapAddresses - limits.max) / 2);
  limits.max_eden = std::max(align_down(max_eden, 256 * kKiB), 256 * kKiB);
  limits.min_eden = std::min(std::max(options.young_size * 2 / 3, kFirstEden), limits.max_eden);
  limits.pause_nanos = options.max_gc_pause_millis * 1'000'000;
  return limits;
}

SizingPolicy::SizingPolicy(const HeapLimits& limits) : limits_(limits), wanted_eden_(limits.min_eden) {
  set_old_thresholds();
}

void SizingPolicy::note_young_collection(int64_t pause, int64_t interval, size_t old_used, size_t survived,
                                         std::span<const size_t> bytes_by_age) {
  constexpr int kCheapCollectionsToShrink = 16;
  cheap_young_collections_ = takes_more_than(pause, interval, 0.003) ? 0 : cheap_young_collections_ + 1;
  // Aim at a third of the goal; but where little survives, a smaller eden would not shorten what else a pause does.
  const double by_time = static_cast<double>(limits_.pause_nanos) / 3 / static_cast<double>(pause + 1);
  const double by_bytes = static_cast<double>(bytes_per_pause(limits_)) / 8 / static_cast<double>(survived + 1);
  affordable_eden_ = percent_of(eden_capacity(old_used), 100 * std::min(std::max(by_time, by_bytes), 2.0));
  // Past the size of a processor's last cache, more eden costs misses as well as memory.
  if (takes_more_than(pause, interval, wanted_eden_ < 32 * kMiB ? 0.02 : 0.05)) {
    // Touching a byte for the first time costs about a nanosecond. A short run ends before its pauses add up to that.
    costly_pause_nanos_ += pause;
    if (std::cmp_greater_equal(costly_pause_nanos_, wanted_eden_)) {
      costly_pause_nanos_ = 0;
      wanted_eden_ = std::max(wanted_eden_, std::min({2 * wanted_eden_, kEdenBeyondOld + old_used, affordable_eden_}));
    }
  } else if (cheap_young_collections_ == kCheapCollectionsToShrink) {
    cheap_young_collections_ = 0;
    wanted_eden_ /= 2;
  }
  wanted_eden_ = std::clamp(wanted_eden_, limits_.min_eden, limits_.max_eden);

  // Keep objects young for as long as that leaves half the survivor space free.
  size_t kept = 0;
  for (tenuring_age_ = 1; tenuring_age_ < kHighestTenuringAge; ++tenuring_age_) {
    kept += bytes_by_age[tenuring_age_];
    if (kept > HeapLimits::survivors_for(eden_capacity(old_used)) / 2) break;
  }
}

void SizingPolicy::note_old_collection(int64_t cost, int64_t interval, size_t live) {
  constexpr size_t kLargestHeadroomFactor = 4;
  live_ = live;
  if (takes_more_than(cost, interval, 0.05)) {
    headroom_factor_ = std::min(2 * headroom_factor_, kLargestHeadroomFactor);
  } else if (!takes_more_than(cost, interval, 0.01)) {
    headroom_factor_ = std::max<size_t>(headroom_factor_ / 2, 1);
  }
  set_old_thresholds();
  const bool is_futile = is_nearly_full() && takes_more_than(cost, interval, 0.9);
  futile_full_collections_ = is_futile ? futile_full_collections_ + 1 : 0;
}

void SizingPolicy::set_old_thresholds() {
  const size_t wanted = std::max(live_ + std::max(live_, kLeastHeadroom) * headroom_factor_, limits_.initial);
  const size_t free = limits_.max - std::min(live_, limits_.max);
  old_limit_ = live_ + free * 3 / 4;  // The last quarter is kept for eden.
  // A large heap needs room to fill while it is being marked.
  old_threshold_ = std::min({wanted, old_limit_, std::max(live_ + free / 2, bytes_per_pause(limits_))});
}

OldStep SizingPolicy::old_step(const OldState& old) const {
  const bool holes_crowd_out_eden = old.extent >= limits_.max - (limits_.max - std::min(old_limit_, limits_.max)) / 2;
  if (holes_crowd_out_eden) return OldStep::kCompact;
  if (old.is_marking) {
    if (old.occupied >= old_limit_) return OldStep::kFinish;
    if (old.has_caught_up) return OldStep::kTryToFinish;
    if (old.is_wanted) return OldStep::kFinish;
    return old.occupied >= (old_threshold_ + old_limit_) / 2 ? OldStep::kHelpMarking : OldStep::kNone;
  }
  if (old.occupied < old_threshold_ && !old.is_wanted) return OldStep::kNone;
  const bool is_fragmented = old.wasted > (old_threshold_ - std::min(live_, old_threshold_)) / 2;
  const bool is_tight = live_ > limits_.max / 8 * 7;
  return old.occupied >= old_limit_ || is_fragmented || is_tight ? OldStep::kCompact : OldStep::kBegin;
}

size_t SizingPolicy::eden_capacity(size_t old_used) const {
  return std::min(eden_to_keep(old_used), std::max(align_down(affordable_eden_, 4 * kKiB), limits_.min_eden));
}

size_t SizingPolicy::eden_to_keep(size_t old_used) const {
  const size_t free = limits_.max - std::min(old_used, limits_.max);
  return align_down(std::min(wanted_eden_, free * 2 / 3), 4 * kKiB);
}

bool SizingPolicy::take_thrashing_verdict() {
  constexpr int kFutileCollectionsToGiveUp = 10;
  if (futile_full_collections_ < kFutileCollectionsToGiveUp) return false;
  futile_full_collections_ = 0;
  return true;
}

}  // namespace hearth
