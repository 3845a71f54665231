#pragma once

#include <vector>

#include "thread/safepoint.h"
#include "thread/thread.h"

namespace hearth {

// kNew for a thread that has no java.lang.Thread yet.
ThreadStatus status_of(const Thread& thread);

// The java.lang.Thread that holds a java.util.concurrent lock; null for a free lock, and for any other object.
Ref exclusive_owner_of(Ref object);

// Collects the young generation, and appends each of those locks that is held.
void collect_owned_synchronizers(Mutator& m, RootedVector& locks);

// Null if the monitor is free.
Thread* owner_of_monitor(const StoppedWorld& world, Ref object);

// What a thread cannot go on without.
struct AwaitedLock {
  Ref lock;  // A monitor that it is blocked on, or the synchronizer that it is parked on; or null.
  bool is_monitor = false;
  Thread* owner = nullptr;  // Null if no live thread has it.
};
AwaitedLock awaited_lock(const StoppedWorld& world, const Thread& thread);

// Each cycle of threads in which one waits for the next one's lock.
std::vector<std::vector<Thread*>> find_deadlocks(const StoppedWorld& world, bool include_synchronizers);

}  // namespace hearth
