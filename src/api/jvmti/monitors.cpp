// Who holds and awaits which object's monitor.

#include "runtime/monitors.h"

#include "api/jvmti/binding.h"
#include "runtime/deadlocks.h"
#include "thread/stack_walk.h"

namespace hearth::jvmti {
namespace {

// Each monitor once, innermost first. A thread that waits has let go of that one.
std::vector<jvmtiMonitorStackDepthInfo> monitors_of(Mutator& m, const Thread& thread) {
  std::vector<jvmtiMonitorStackDepthInfo> monitors;
  for (const LockRecord& lock : thread.locks()) {
    if ((lock.tag & LockRecord::kRecursive) != 0 || lock.object == thread.awaited_monitor) continue;
    jint depth = 0;
    FrameCursor frame(thread);
    for (; !frame.done() && !frame.holds(lock); frame.next()) ++depth;
    monitors.push_back({make_local(m, lock.object), frame.done() ? -1 : depth});
  }
  std::ranges::reverse(monitors);
  return monitors;
}

jvmtiError get_owned(Mutator& m, Environment& /*env*/, JavaThread thread, jint& count, jobject*& out) {
  return with_stopped(m, thread, [&](const Thread& record) {
    return give_array(monitors_of(m, record), count, out, [](const auto& each) { return each.monitor; });
  });
}

jvmtiError get_depths(Mutator& m, Environment& /*env*/, JavaThread thread, jint& count,
                      jvmtiMonitorStackDepthInfo*& out) {
  return with_stopped(
      m, thread, [&](const Thread& record) { return give_array(monitors_of(m, record), count, out, std::identity()); });
}

jvmtiError get_awaited(Mutator& m, Environment& /*env*/, JavaThread thread, jobject& out) {
  return with_stopped(m, thread,
                      [&](const Thread& record) { return give(make_local(m, record.awaited_monitor), out); });
}

jvmtiError get_usage(Mutator& m, Environment& /*env*/, Handle object, jvmtiMonitorUsage& out) {
  const StoppedWorld world(m);
  out = {};
  std::vector<Ref> awaiting;
  std::vector<Ref> unnotified;
  for (const Thread* thread : world.threads()) {
    if (holds_monitor(*thread, *object)) {
      out.owner = make_local(m, thread->java_thread);
      out.entry_count = static_cast<jint>(std::ranges::count(thread->locks(), *object, &LockRecord::object));
    }
    if (thread->awaited_monitor != *object) continue;
    awaiting.push_back(thread->java_thread);
    if (status_of(*thread) != ThreadStatus::kBlocked) unnotified.push_back(thread->java_thread);
  }
  give_objects(m, awaiting, out.waiter_count, out.waiters);
  return give_objects(m, unnotified, out.notify_waiter_count, out.notify_waiters);
}

}  // namespace

void add_monitor_functions(Table& table) {
  bind<get_owned, Capability::kOwnedMonitors>(table.GetOwnedMonitorInfo);
  bind<get_depths, Capability::kOwnedMonitorDepths>(table.GetOwnedMonitorStackDepthInfo);
  bind<get_awaited, Capability::kContendedMonitor>(table.GetCurrentContendedMonitor);
  bind<get_usage, Capability::kMonitorUsage>(table.GetObjectMonitorUsage);
}

}  // namespace hearth::jvmti
