#pragma once

#include <span>

#include "thread/thread.h"

namespace hearth {

// Stops every other thread for the length of a scope; the calling thread does the work. While it waits its turn,
// another thread's safepoint may run, so objects may move in the constructor. Does not nest.
class StoppedWorld {
 public:
  explicit StoppedWorld(Mutator& m);
  StoppedWorld(const StoppedWorld&) = delete;
  StoppedWorld& operator=(const StoppedWorld&) = delete;
  ~StoppedWorld();

  // All threads, the calling one included. None of them detaches before the scope ends.
  std::span<Thread* const> threads() const { return threads_; }

 private:
  std::vector<Thread*> threads_;
};

}  // namespace hearth
