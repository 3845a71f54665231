#pragma once

#include <cstddef>

#include "heap/holes.h"
#include "heap/space.h"

namespace hearth {

// Turns the old space's unmarked objects into holes and clears the marks, step by step and beside the program. Until
// then the dead objects do no harm: they died when nothing was young, so no card leads anywhere through them.
class Sweep {
 public:
  // The world is stopped, and marking has just found that many bytes alive.
  explicit Sweep(size_t live_bytes);

  // Takes about a millisecond.
  void step();
  bool is_done() const { return left_.size() == 0; }
  // The dead bytes so far that lie in pieces too small to use.
  size_t wasted_bytes() const { return wasted_bytes_; }

 private:
  void free(AddressRange dead);
  void add_small(AddressRange hole);
  void close_batch();

  AddressRange left_;
  Holes::Batch batch_;
  size_t batch_bytes_ = 0;
  size_t wasted_bytes_ = 0;
};

}  // namespace hearth
