#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/function_ref.h"
#include "heap/work_pool.h"
#include "model/object.h"
#include "thread/thread.h"

namespace hearth {

// A strong root and what it held when it was marked from. Updating from the value is safe if a root is listed twice.
struct MarkedRoot {
  Ref* root;
  Ref object;
};

// Asked now and then, by any worker.
using ShouldStop = FunctionRef<bool()>;

// Marks the live old objects and mirrors in Spaces::marks, and the live LoaderData.
//
// It can stop at any point, and go on while the program runs; it passes over young objects. What the program hides
// meanwhile is found again through the cards that its stores dirty, and by tracing from the roots once more. So
// marking is complete only when `trace_from_roots` runs to its end.
class Marking {
 public:
  // A soft reference that has gone unused for more than `soft_reference_millis` counts as weak. The world is stopped.
  explicit Marking(int64_t soft_reference_millis);

  // These return false if they stopped with work left. For the first, the world is stopped and nothing is young.
  bool trace_from_roots(std::span<Thread* const> threads, int workers, ShouldStop should_stop);
  bool trace(int workers, ShouldStop should_stop);
  // The cards that a young collection has cleaned.
  void retrace(std::span<const uint32_t> cards);

  // Once marking is complete.
  void process_references();
  std::span<const MarkedRoot> roots() const { return findings_.roots; }
  size_t live_bytes() const { return findings_.live_bytes; }

  struct Findings {
    std::vector<Task> tasks;  // Still to do.
    std::vector<Ref> discovered;
    std::vector<MarkedRoot> roots;  // Of the latest `trace_from_roots`.
    size_t live_bytes = 0;
  };

 private:
  bool run(std::span<Thread* const> threads, size_t root_claims, int workers, ShouldStop should_stop);

  int64_t soft_reference_millis_;
  Findings findings_;
};

}  // namespace hearth
