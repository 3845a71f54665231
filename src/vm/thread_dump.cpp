#include "vm/thread_dump.h"

#include "base/files.h"
#include "base/options.h"
#include "base/os.h"
#include "base/version.h"
#include "heap/root_tables.h"
#include "heap/statistics.h"
#include "model/known.h"
#include "observe/log_file.h"
#include "runtime/agent_listener.h"
#include "runtime/deadlocks.h"
#include "runtime/java_threads.h"
#include "runtime/stack_trace.h"
#include "vm/class_histogram.h"
#include "vm/properties.h"

namespace hearth {
namespace {

struct StatusWords {
  std::string_view activity;
  std::string_view state;
};

StatusWords words_for(ThreadStatus status) {
  switch (status) {
    case ThreadStatus::kSleeping: return {"waiting on condition", "TIMED_WAITING (sleeping)"};
    case ThreadStatus::kWaiting: return {"in Object.wait()", "WAITING (on object monitor)"};
    case ThreadStatus::kTimedWaiting: return {"in Object.wait()", "TIMED_WAITING (on object monitor)"};
    case ThreadStatus::kParked: return {"waiting on condition", "WAITING (parking)"};
    case ThreadStatus::kTimedParked: return {"waiting on condition", "TIMED_WAITING (parking)"};
    case ThreadStatus::kBlocked: return {"waiting for monitor entry", "BLOCKED (on object monitor)"};
    default: return {"runnable", "RUNNABLE"};
  }
}

std::string describe_lock(Ref object) {
  const std::string subject =
      object.cls().kind == ClassKind::kMirror ? " for " + class_of_mirror(object).external_name() : "";
  return fmt::format("<{:#018x}> (a {}{})", object.address(), object.cls().external_name(), subject);
}

std::string describe_wait(const StoppedWorld& world, const Thread& thread) {
  const AwaitedLock awaited = awaited_lock(world, thread);
  if (awaited.lock) {
    return fmt::format("\t- {} {}\n", awaited.is_monitor ? "waiting to lock" : "parking to wait for ",
                       describe_lock(awaited.lock));
  }
  return thread.awaited_monitor ? fmt::format("\t- waiting on {}\n", describe_lock(thread.awaited_monitor)) : "";
}

std::string describe_stack(const StoppedWorld& world, const Thread& thread) {
  std::string text;
  std::span<const LockRecord> locks = thread.locks();
  const int limit = options().max_java_stack_trace_depth;
  int depth = 0;
  for (FrameCursor frame(thread); !frame.done() && (limit == 0 || depth < limit); frame.next(), ++depth) {
    text += fmt::format("\tat {}\n", describe_frame(frame.method(), frame.bci()));
    if (depth == 0) text += describe_wait(world, thread);
    for (auto lock = locks.rbegin(); lock != locks.rend(); ++lock) {
      if (frame.holds(*lock)) text += fmt::format("\t- locked {}\n", describe_lock(lock->object));
    }
  }
  return text;
}

std::string describe_thread(const StoppedWorld& world, const Thread& thread, bool with_allocation) {
  const Ref object = thread.java_thread;
  const StatusWords words = words_for(static_cast<ThreadStatus>(get(object, field::Thread_threadStatus)));
  return fmt::format(
      "\"{}\" #{} {}prio={} os_prio=0 cpu={:.2f}ms elapsed={:.2f}s {}tid={:#018x} nid={:#x} {}  [{:#018x}]\n"
      "   java.lang.Thread.State: {}\n{}\n",
      name_of_thread(thread), get(object, field::Thread_tid), get(object, field::Thread_daemon) ? "daemon " : "",
      get(object, field::Thread_priority), static_cast<double>(thread_cpu_nanos(thread.pthread)) / 1e6,
      static_cast<double>(monotonic_nanos() - thread.start_nanos) / 1e9,
      with_allocation ? fmt::format("allocated={}K ", allocated_bytes(thread) / kKiB) : "", address_of(&thread),
      thread.os_id, words.activity, align_down(address_of(thread.exit_frame), kPageSize), words.state,
      describe_stack(world, thread));
}

std::string describe_deadlock(const StoppedWorld& world, std::span<Thread* const> cycle) {
  std::string text = "\nFound one Java-level deadlock:\n=============================\n";
  for (const Thread* thread : cycle) {
    const AwaitedLock awaited = awaited_lock(world, *thread);
    const uintptr_t address = awaited.lock.address();
    const std::string type = awaited.lock.cls().external_name();
    text += fmt::format("\"{}\":\n  {},\n  which is held by \"{}\"\n\n", name_of_thread(*thread),
                        awaited.is_monitor
                            ? fmt::format("waiting to lock monitor {0:#018x} (object {0:#018x}, a {1})", address, type)
                            : fmt::format("waiting for ownable synchronizer {:#018x}, (a {})", address, type),
                        name_of_thread(*awaited.owner));
  }
  text += "Java stack information for the threads listed above:\n===================================================\n";
  for (const Thread* thread : cycle)
    text += fmt::format("\"{}\":\n{}", name_of_thread(*thread), describe_stack(world, *thread));
  return text;
}

std::string describe_synchronizers(const Thread& thread, std::span<const Ref> owned) {
  std::string text;
  for (const Ref lock : owned) {
    if (exclusive_owner_of(lock) == thread.java_thread) text += fmt::format("\t- {}\n", describe_lock(lock));
  }
  return fmt::format("   Locked ownable synchronizers:\n{}\n", text.empty() ? "\t- None\n" : text);
}

// Tools take this line for the end of the threads.
std::string describe_global_roots() {
  size_t strong = 0;
  size_t weak = 0;
  visit_global_roots([&](Ref* /*root*/) { ++strong; });
  visit_weak_roots([&](Ref* /*root*/) { ++weak; });
  return fmt::format("JNI global refs: {}, weak refs: {}\n\n", strong, weak);
}

}  // namespace

std::string thread_dump(Mutator& m, ThreadDumpDetails details) {
  RootedVector synchronizers(m);
  if (details.synchronizers) collect_owned_synchronizers(m, synchronizers);
  std::string text = fmt::format("{}\nFull thread dump {} ({} {}):\n\n", format_time("%F %T", wall_clock_millis()),
                                 kVmName, hearth_version(), execution_mode_name());
  const StoppedWorld world(m);
  for (const Thread* thread : world.threads()) {
    if (thread->java_thread.is_null()) continue;
    text += describe_thread(world, *thread, details.allocation);
    if (details.synchronizers) text += describe_synchronizers(*thread, synchronizers);
  }
  text += describe_global_roots();
  const std::vector<std::vector<Thread*>> cycles = find_deadlocks(world, true);
  for (const std::vector<Thread*>& cycle : cycles) text += describe_deadlock(world, cycle);
  if (!cycles.empty()) text += fmt::format("\nFound {} deadlock{}.\n\n", cycles.size(), cycles.size() == 1 ? "" : "s");
  return text;
}

void print_data_dump(Mutator& m) {
  std::string text = thread_dump(m, {.synchronizers = options().print_concurrent_locks});
  if (options().print_class_histogram) text += class_histogram(m, Objects::kLive);
  {
    const Blocked blocked(m);
    write_fully(vm_output(), text);
  }
  if (agent_listener != nullptr) agent_listener->dump_requested(m);
}

}  // namespace hearth
