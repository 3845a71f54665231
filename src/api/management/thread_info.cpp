// ThreadInfo objects, and the search for deadlocks.
#include <tsl/robin_map.h>

#include <algorithm>

#include "api/jni/handles.h"
#include "api/management/interface.h"
#include "api/management/thread_switches.h"
#include "heap/access.h"
#include "runtime/allocation.h"
#include "runtime/deadlocks.h"
#include "runtime/exceptions.h"
#include "runtime/object_arrays.h"
#include "runtime/stack_trace.h"
#include "runtime/upcalls.h"
#include "thread/safepoint.h"

namespace hearth::management {
namespace {

struct Request {
  jint max_depth;  // Negative for all frames.
  bool wants_monitors = false;
  bool wants_synchronizers = false;
};

// One thread as it was in the stopped world. Objects are named by their index among the snapshot's roots.
struct ThreadRecord {
  size_t thread = 0;
  size_t blocker = 0;
  size_t blocker_owner = 0;
  int32_t state = 0;
  int64_t blocked_count = 0;
  int64_t blocked_millis = 0;
  int64_t waited_count = 0;
  int64_t waited_millis = 0;
  std::vector<TraceFrame> frames{};
  std::vector<size_t> monitors{};
  std::vector<int32_t> monitor_depths{};
  std::vector<size_t> synchronizers{};
};

class Snapshot {
 public:
  // With no ids, of every thread.
  Snapshot(Mutator& m, Handle ids, const Request& request) : m_(m), request_(request), roots_(m) {
    if (request.wants_synchronizers) collect_owned_synchronizers(m, roots_);
    synchronizer_count_ = roots_.size();

    const StoppedWorld world(m);
    tsl::robin_map<int64_t, const Thread*> by_id;
    for (const Thread* thread : world.threads()) {
      if (status_of(*thread) == ThreadStatus::kNew || status_of(*thread) == ThreadStatus::kTerminated) continue;
      by_id[get(thread->java_thread, field::Thread_tid)] = thread;
      if (ids.is_null()) records_.emplace_back(record(*thread, world));
    }
    if (ids.is_null()) return;
    for (const int64_t id : ids->elements<int64_t>()) {
      records_.push_back(by_id.contains(id) ? std::optional(record(*by_id[id], world)) : std::nullopt);
    }
  }

  // A ThreadInfo[], with null for each thread that was not alive.
  Result<Ref> to_java() {
    return new_object_array(m_, Known::kThreadInfo, records_.size(),
                            [&](size_t i) { return records_[i] ? new_thread_info(*records_[i]) : Ref(); });
  }

 private:
  size_t keep(Ref object) {
    roots_.push_back(object);
    return roots_.size() - 1;
  }
  Handle root(size_t index) const { return Handle(&roots_[index]); }

  ThreadRecord record(const Thread& thread, const StoppedWorld& world) {
    constexpr int32_t kSuspended = 0x100000;
    constexpr int32_t kInNative = 0x400000;
    const FrameCursor top(thread);
    const bool is_suspended = (thread.requests & kSuspendRequest) != 0;
    const bool is_in_native =
        &thread != &m_ && status_of(thread) == ThreadStatus::kRunnable && !top.done() && top.method().is_native();
    // One that is in Object.wait will need the monitor again.
    const Ref monitor = thread.awaited_monitor;
    const AwaitedLock awaited =
        monitor ? AwaitedLock{monitor, true, owner_of_monitor(world, monitor)} : awaited_lock(world, thread);
    const auto millis = [](int64_t nanos) { return reports_contention ? nanos / 1'000'000 : -1; };
    ThreadRecord result{keep(thread.java_thread),
                        keep(awaited.lock),
                        keep(awaited.owner == nullptr ? Ref() : awaited.owner->java_thread),
                        raw(status_of(thread)) | (is_suspended ? kSuspended : 0) | (is_in_native ? kInNative : 0),
                        thread.blocked_count,
                        millis(thread.blocked_nanos),
                        thread.waited_count,
                        millis(thread.waited_nanos)};
    if (request_.max_depth != 0) {
      result.frames = capture_frames(thread, roots_, request_.max_depth < 0 ? SIZE_MAX : request_.max_depth);
    }
    if (request_.wants_monitors) record_monitors(thread, result);
    for (size_t i = 0; i < synchronizer_count_; ++i) {
      if (exclusive_owner_of(roots_[i]) == thread.java_thread) result.synchronizers.push_back(i);
    }
    return result;
  }

  // A monitor that no frame of the trace holds, such as one entered through JNI, has the depth -1.
  void record_monitors(const Thread& thread, ThreadRecord& result) {
    FrameCursor frame(thread);
    int32_t depth = 0;
    for (size_t i = thread.locks().size(); i-- != 0;) {  // Innermost first, like the frames.
      const LockRecord& lock = thread.locks()[i];
      const bool has_frame = lock.frame_tag() != LockRecord::kNoFrame;
      for (; has_frame && !frame.done() && !frame.holds(lock); frame.next())
        depth += is_hidden_frame(frame.method()) ? 0 : 1;
      if (lock.object == thread.awaited_monitor) continue;
      result.monitors.push_back(keep(lock.object));
      result.monitor_depths.push_back(has_frame && depth < std::ssize(result.frames) ? depth : -1);
    }
  }

  Result<Ref> array_of(const std::vector<size_t>& objects) {
    return new_object_array(m_, Known::kObject, objects.size(),
                            [&](size_t i) -> Result<Ref> { return roots_[objects[i]]; });
  }

  Result<Ref> new_thread_info(const ThreadRecord& record) {
    static constinit KnownMethod constructor{
        Known::kThreadInfo, "<init>",
        "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ"
        "[Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I[Ljava/lang/Object;)V"};
    const Rooted trace(m_, TRY(new_stack_trace(m_, record.frames)));
    const Rooted monitors(m_, TRY(array_of(record.monitors)));
    const Rooted synchronizers(m_, TRY(array_of(record.synchronizers)));
    const Rooted depths(m_, TRY(allocate_array(m_, primitive_array_class(BasicType::kInt), monitors->length())));
    std::ranges::copy(record.monitor_depths, depths->elements<int32_t>().begin());
    return construct(m_, constructor, root(record.thread), record.state, root(record.blocker),
                     root(record.blocker_owner), record.blocked_count, record.blocked_millis, record.waited_count,
                     record.waited_millis, trace, monitors, depths, synchronizers);
  }

  Mutator& m_;
  Request request_;
  RootedVector roots_;
  size_t synchronizer_count_ = 0;  // The first roots are the synchronizers that have an owner.
  std::vector<std::optional<ThreadRecord>> records_;
};

jint get_thread_info(JNIEnv* env, jlongArray ids, jint max_depth, jobjectArray out) {
  return in_vm(env, [&](Mutator& m) -> Result<jint> {
    if (ids == nullptr || out == nullptr) return raise(m, Known::kNullPointerException);
    const Ref infos = TRY(Snapshot(m, handle_of(ids), {max_depth}).to_java());
    for (int i = 0; i < std::min(infos.length(), decode(out).length()); ++i) {
      store_element(decode(out), i, infos.elements<Ref>()[i]);
    }
    return 0;
  });
}

jobjectArray dump_threads(JNIEnv* env, jlongArray ids, jboolean monitors, jboolean synchronizers, jint max_depth) {
  return in_vm(env, [&](Mutator& m) {
    return Snapshot(m, handle_of(ids), {max_depth, monitors != 0, synchronizers != 0}).to_java();
  });
}

jobjectArray deadlocked_threads(JNIEnv* env, jboolean monitors_only) {
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    RootedVector deadlocked(m);
    {
      const StoppedWorld world(m);
      for (const std::vector<Thread*>& cycle : find_deadlocks(world, monitors_only == 0)) {
        for (const Thread* thread : cycle) deadlocked.push_back(thread->java_thread);
      }
    }
    return deadlocked.empty() ? Ref() : new_object_array(m, Known::kThread, deadlocked);
  });
}

}  // namespace

void add_thread_info_functions(Table& table) {
  table.get_thread_info = get_thread_info;
  table.dump_threads = dump_threads;
  table.find_deadlocks = deadlocked_threads;
  table.find_circular_blocked_threads = [](JNIEnv* env) { return deadlocked_threads(env, JNI_TRUE); };
}

}  // namespace hearth::management
