#include "runtime/deadlocks.h"

#include <tsl/robin_map.h>

#include <algorithm>

#include "heap/walkable_heap.h"
#include "model/known.h"
#include "runtime/monitors.h"

namespace hearth {

ThreadStatus status_of(const Thread& thread) {
  if (thread.java_thread.is_null()) return ThreadStatus::kNew;
  return static_cast<ThreadStatus>(get(thread.java_thread, field::Thread_threadStatus));
}

Ref exclusive_owner_of(Ref object) {
  const Class* ownable = known(Known::kAbstractOwnableSynchronizer);
  if (object.is_null() || ownable == nullptr || !object.cls().is_subtype_of(*ownable)) return {};
  return get(object, field::AbstractOwnableSynchronizer_exclusiveOwnerThread);
}

void collect_owned_synchronizers(Mutator& m, RootedVector& locks) {
  const Class* ownable = known(Known::kAbstractOwnableSynchronizer);
  if (ownable == nullptr) return;
  with_walkable_heap(m, Objects::kAll, [&](const WalkableHeap& /*heap*/) {
    WalkableHeap::for_each_other_object([&](Ref object) {
      if (object.cls().is_subtype_of(*ownable) && exclusive_owner_of(object)) locks.push_back(object);
    });
  });
}

Thread* owner_of_monitor(const StoppedWorld& world, Ref object) {
  if ((object.status().load() & status::kLocked) == 0) return nullptr;
  const auto owner =
      std::ranges::find_if(world.threads(), [&](const Thread* each) { return holds_monitor(*each, object); });
  return owner != world.threads().end() ? *owner : nullptr;
}

AwaitedLock awaited_lock(const StoppedWorld& world, const Thread& thread) {
  const ThreadStatus status = status_of(thread);
  if (status == ThreadStatus::kBlocked && thread.awaited_monitor)
    return {thread.awaited_monitor, true, owner_of_monitor(world, thread.awaited_monitor)};
  if (status != ThreadStatus::kParked && status != ThreadStatus::kTimedParked) return {};
  const Ref blocker = get(thread.java_thread, field::Thread_parkBlocker);
  const Ref owner = exclusive_owner_of(blocker);
  return {blocker, false, owner ? reinterpret_cast<Thread*>(get(owner, field::Thread_eetop)) : nullptr};
}

std::vector<std::vector<Thread*>> find_deadlocks(const StoppedWorld& world, bool include_synchronizers) {
  std::vector<std::vector<Thread*>> cycles;
  tsl::robin_map<const Thread*, const Thread*> first_reached_from;
  for (Thread* start : world.threads()) {
    std::vector<Thread*> path;
    Thread* thread = start;
    while (thread != nullptr && first_reached_from.emplace(thread, start).second) {
      path.push_back(thread);
      const AwaitedLock awaited = awaited_lock(world, *thread);
      thread = awaited.is_monitor || include_synchronizers ? awaited.owner : nullptr;
    }
    if (const auto entry = std::ranges::find(path, thread); entry != path.end()) cycles.emplace_back(entry, path.end());
  }
  return cycles;
}

}  // namespace hearth
