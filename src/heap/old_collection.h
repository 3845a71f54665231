#pragma once

// A collection of the old space. It begins by marking in a pause. If that is quick, the same pause compacts the space.
// If not, the program goes on, and marking with it; a later pause completes the marking, and then the dead objects are
// swept into holes, again beside the program. Promotion fills the holes, and nothing old moves.

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "heap/heap.h"
#include "heap/marking.h"
#include "heap/sweep.h"

namespace hearth {

// Apart from the questions, everything here is for a stopped world in which the background thread rests. A budget is
// in nanoseconds, or kForever.
class OldCollection {
 public:
  void add_client(HeapClient& client) { clients_.push_back(&client); }

  bool is_marking() const { return marking_.has_value(); }
  // Whether marking has run out of work, so that a short pause may complete it.
  bool has_caught_up() const { return has_caught_up_; }
  bool has_background_work() const { return marking_ || sweep_; }
  // What the latest sweep could not use.
  size_t wasted_bytes() const { return wasted_bytes_; }
  // The time that the latest collection has taken to mark, in pauses or not.
  int64_t marking_nanos() const { return marking_nanos_; }

  // For these two nothing is young. They return whether the collection is over: compacted, or ready to be swept.
  bool begin(std::span<Thread* const> threads, int64_t soft_reference_millis, int64_t budget);
  bool try_to_finish(std::span<Thread* const> threads, int64_t budget);

  void retrace(std::span<const uint32_t> cards) { marking_->retrace(cards); }
  void help_marking(int64_t budget);
  // Sweeps until the holes have that many bytes.
  void help_sweeping(size_t wanted_bytes, int64_t budget);
  void finish_sweeping() { help_sweeping(SIZE_MAX, kForever); }

  // On the background thread.
  void work();

 private:
  bool mark_to_the_end(std::span<Thread* const> threads, int64_t budget);
  void sweep(ShouldStop should_stop);
  void unload_dead_loaders();

  std::vector<HeapClient*> clients_;
  std::optional<Marking> marking_;
  std::optional<Sweep> sweep_;
  std::atomic<bool> has_caught_up_ = false;
  int failed_attempts_ = 0;  // To finish.
  int64_t marking_nanos_ = 0;
  size_t wasted_bytes_ = 0;
};

}  // namespace hearth
