#pragma once

// A monitor is three bits of the object's status word. Its owner and recursion count are in the owner's lock stack,
// and threads that block or wait queue up in a side table keyed by identity hash. Nothing is inflated or deflated.

#include <cstdint>

#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// Positive. Never collects.
int32_t identity_hash(Thread& thread, Ref object);

void enter_monitor(Mutator& m, Handle object, uint32_t frame_tag = LockRecord::kNoFrame);
// Undoes the latest acquisition that has this tag; false if there is none. Never collects.
bool try_exit_monitor(Thread& thread, Ref object, uint32_t frame_tag = LockRecord::kNoFrame);
// Undoes every acquisition that has this tag, and returns their number. Never collects.
int exit_monitors_of_frame(Thread& thread, uint32_t frame_tag);
// Hands the free lock on to a parked thread, after generated code has released it and seen kContended.
void wake_monitor_successor(Ref object);
bool holds_monitor(const Thread& thread, Ref object);

// Object.wait, notify and notifyAll, with their exceptions. A timeout of 0 is none. An interrupter sets
// Thread.interrupted and unparks `vm_parker`.
Result<void> wait_on_monitor(Mutator& m, Handle object, int64_t timeout_millis);
Result<void> notify_monitor(Mutator& m, Handle object, bool all);

// Holds a monitor for a scope. The handle outlives it.
class Synchronized {
 public:
  Synchronized(Mutator& m, Handle object) : m_(m), object_(object) { enter_monitor(m, object); }
  Synchronized(const Synchronized&) = delete;
  Synchronized& operator=(const Synchronized&) = delete;
  ~Synchronized() { try_exit_monitor(m_, *object_); }

 private:
  Mutator& m_;
  Handle object_;
};

}  // namespace hearth
