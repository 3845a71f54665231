// Threads, monitors, classes and collections.
#include "heap/collector.h"
#include "heap/heap.h"
#include "heap/statistics.h"
#include "observe/jfr/sinks.h"
#include "observe/jfr/store.h"

namespace hearth::jfr {
namespace {

constexpr int64_t kUnknownTime = INT64_MIN;

void on_thread_started(const ThreadStarted& event) {
  const auto* starter = static_cast<const Thread*>(event.starter);
  record(Type::kThreadStart, {monotonic_nanos(), 0, starter}, Thread::current(), starter);
}

void on_thread_ending(const ThreadEnding& /*event*/) {
  record(Type::kThreadEnd, now(), Thread::current());
  // A thread that it has woken may yet name it.
  auto store = lock_store();
  if (store->is_recording && any_enabled({Type::kJavaMonitorEnter, Type::kJavaMonitorWait}))
    store->constants.thread(*Thread::current());
}

void on_slept(const Slept& event) { record(Type::kThreadSleep, since(event.start_nanos), event.millis); }

void on_parked(const Parked& event) {
  const Ref blocker = get(Thread::current()->java_thread, field::Thread_parkBlocker);
  record(Type::kThreadPark, since(event.start_nanos), blocker ? &blocker.cls() : nullptr,
         event.is_absolute || event.time == 0 ? kUnknownTime : event.time,
         event.is_absolute ? event.time : kUnknownTime, blocker.address());
}

ThreadWithId introduce_thread(int64_t id) {
  if (const Key known = lock_store()->constants.known_thread(id); known == 0 && id != 0) {
    for_each_thread([&](const Thread& thread) {
      if (thread.java_thread && get(thread.java_thread, field::Thread_tid) == id)
        lock_store()->constants.thread(thread);
    });
  }
  return {id};
}

void on_monitor_entered(const MonitorEntered& event) {
  const Occasion occasion = since(event.start_nanos);
  if (!is_wanted(Type::kJavaMonitorEnter, occasion.duration)) return;
  record(Type::kJavaMonitorEnter, occasion, &Ref::at(event.object).cls(), introduce_thread(event.previous_owner),
         event.object);
}

void on_monitor_waited(const MonitorWaited& event) {
  const Occasion occasion = since(event.start_nanos);
  const Ref object = Ref::at(event.object);
  const Class& cls = object.cls();
  // The recorder's own naps are no news.
  if (!is_wanted(Type::kJavaMonitorWait, occasion.duration) || cls.name == "jdk/jfr/internal/JVM$ChunkRotationMonitor")
    return;
  record(Type::kJavaMonitorWait, occasion, &cls, introduce_thread(event.notifier), event.timeout_millis,
         event.timed_out, event.object);
}

void on_class_loaded(const ClassLoaded& event) {
  const auto* cls = static_cast<const Class*>(event.address);
  lock_store()->constants.meet(*cls->loader);
  record(Type::kClassDefine, now(), cls, cls->loader);
  if (event.start_nanos != 0) record(Type::kClassLoad, since(event.start_nanos), cls, cls->loader, cls->loader);
}

void on_class_unloaded(const ClassUnloaded& event) {
  const auto* cls = static_cast<const Class*>(event.address);
  record(Type::kClassUnload, now(), cls, cls->loader);
}

void record_heap(const Collected& event, int64_t time, std::string_view when, size_t used) {
  const size_t reserved = heap_usage().max;
  const uintptr_t start = heap_end_address() - reserved;
  record(Type::kGCHeapSummary, {time}, event.id, Label{Type::kGCWhen, when}, start, start + event.capacity,
         event.capacity, start + reserved, reserved, used);
}

void on_collected(const Collected& event) {
  const Occasion pause = ending_now(event.pause_nanos);
  record_heap(event, pause.start, "Before GC", event.used_before);
  record_heap(event, pause.start + pause.duration, "After GC", event.used_after);
  record(Type::kGCPhasePause, pause, event.id, std::string_view("GC Pause"));
  record(Type::kGarbageCollection, pause, event.id,
         Label{Type::kGCName, event.pause == Pause::kYoung ? kYoungName : kFullName},
         Label{Type::kGCCause, event.cause}, pause.duration, pause.duration);
  if (event.pause != Pause::kYoung) {
    record(Type::kOldGarbageCollection, pause, event.id);
  } else {
    record(Type::kYoungGarbageCollection, pause, event.id, collector->policy().tenuring_age());
  }
  if (event.cause == "System.gc()") record(Type::kSystemGC, pause, false);
}

// It runs after the clients that emit events about the dead classes.
class Forgetter final : public HeapClient {
  void unload(std::span<LoaderData* const> dead) override { lock_store()->constants.forget(dead); }
};

}  // namespace

void follow_threads_and_loaders() {
  static constinit Forgetter forgetter;
  static constinit bool has_started = false;
  if (std::exchange(has_started, true)) return;
  add_heap_client(forgetter);
  follow<ThreadEnding, on_thread_ending>(true);
  follow<ClassLoaded, on_class_loaded>(true);
  LoaderData::for_each([](LoaderData& loader) { lock_store()->constants.meet(loader); });
}

void update_runtime_sinks() {
  using enum Type;
  follow<ThreadStarted, on_thread_started>(any_enabled({kThreadStart}));
  follow<Slept, on_slept>(any_enabled({kThreadSleep}));
  follow<Parked, on_parked>(any_enabled({kThreadPark}));
  follow<MonitorEntered, on_monitor_entered>(any_enabled({kJavaMonitorEnter}));
  follow<MonitorWaited, on_monitor_waited>(any_enabled({kJavaMonitorWait}));
  follow<ClassUnloaded, on_class_unloaded>(any_enabled({kClassUnload}));
  follow<Collected, on_collected>(any_enabled(
      {kGarbageCollection, kYoungGarbageCollection, kOldGarbageCollection, kGCPhasePause, kGCHeapSummary, kSystemGC}));
}

}  // namespace hearth::jfr
