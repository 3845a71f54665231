// The beans' plain numbers and switches.
#include <unistd.h>

#include "api/jni/handles.h"
#include "api/management/interface.h"
#include "api/management/memory_beans.h"
#include "api/management/thread_switches.h"
#include "base/flags.h"
#include "base/os.h"
#include "observe/log_outputs.h"
#include "observe/observers.h"
#include "runtime/class_loading.h"
#include "runtime/java_threads.h"
#include "tiering/execution.h"
#include "vm/lifecycle.h"

namespace hearth::management {
namespace {

enum LongAttribute : jint {
  kClassesLoaded = 1,
  kClassesUnloaded,
  kThreadsStarted,
  kLiveThreads,
  kPeakThreads,
  kDaemonThreads,
  kReadyMillis,
  kCompileMillis,
  kCollectionMillis,
  kCollectionCount,
  kUptimeMillis,
  kFlagCount = 104,
  kProcessId = 201,
  kPhysicalMemory,
  kGcAttributeCount = 401,
};

enum BoolAttribute : jint { kVerboseGc = 21, kVerboseClass, kContention, kCpuTime, kAllocation };

constexpr int64_t kNanosPerMilli = 1'000'000;

jlong collector_attribute(Ref bean, jint attribute) {
  const std::optional<Manager> manager = manager_of_bean(bean);
  if (!manager || !is_collector(*manager)) return -1;
  switch (attribute) {
    case kCollectionMillis: return record_of(*manager).total_nanos / kNanosPerMilli;
    case kCollectionCount: return record_of(*manager).count;
    case kGcAttributeCount: return 1;
    default: return -1;
  }
}

jlong vm_attribute(jint attribute) {
  switch (attribute) {
    case kClassesLoaded: return class_counts().loaded;
    case kClassesUnloaded: return class_counts().unloaded;
    case kThreadsStarted: return thread_counts().started;
    case kLiveThreads: return thread_counts().live;
    case kPeakThreads: return thread_counts().peak;
    case kDaemonThreads: return thread_counts().daemons;
    case kReadyMillis: return vm_ready_millis();
    case kCompileMillis: return total_compilation_nanos() / kNanosPerMilli;
    case kUptimeMillis: return uptime_nanos() / kNanosPerMilli;
    case kFlagCount: return std::ssize(all_flags());
    case kProcessId: return getpid();
    case kPhysicalMemory: return static_cast<jlong>(physical_memory());
    default: return -1;
  }
}

jlong get_long(JNIEnv* env, jobject collector, jint attribute) {
  return in_vm(env, [&](Mutator& /*m*/) {
    return collector == nullptr ? vm_attribute(attribute) : collector_attribute(decode(collector), attribute);
  });
}

jint get_longs(JNIEnv* env, jobject collector, const jint* attributes, jint count, jlong* out) {
  jint known_count = 0;
  for (jint i = 0; i < count; ++i) {
    out[i] = get_long(env, collector, attributes[i]);
    if (out[i] != -1) ++known_count;
  }
  return known_count;
}

jboolean get_bool(JNIEnv* /*env*/, jint attribute) {
  switch (attribute) {
    case kVerboseGc: return options().verbose_gc || is_on_standard_output("gc");
    // As in HotSpot, it takes class+load*.
    case kVerboseClass:
      return options().verbose_class ||
             (is_on_standard_output("class,load") && is_on_standard_output("class,load,cause"));
    case kContention: return reports_contention;
    case kCpuTime: return reports_cpu_time;
    default: return attribute == kAllocation && reports_allocation;
  }
}

jboolean set_bool(JNIEnv* env, jint attribute, jboolean value) {
  const jboolean previous = get_bool(env, attribute);
  switch (attribute) {
    case kVerboseGc: set_verbose_gc(value); break;
    case kVerboseClass: set_verbose_class(value); break;
    case kContention: reports_contention = value; break;
    case kCpuTime: reports_cpu_time = value; break;
    case kAllocation: reports_allocation = value; break;
    default: break;
  }
  return previous;
}

// Id 0 stands for every thread here.
void reset_contention(jlong id, Statistic statistic) {
  for_each_thread([&](Thread& thread) {
    if (id != 0 && (thread.java_thread.is_null() || get(thread.java_thread, field::Thread_tid) != id)) return;
    if (statistic != Statistic::kContentionTime) thread.blocked_count = thread.waited_count = 0;
    if (statistic != Statistic::kContentionCount) thread.blocked_nanos = thread.waited_nanos = 0;
  });
}

jboolean reset_statistic(JNIEnv* env, jvalue subject, Statistic statistic) {
  return in_vm(env, [&](Mutator& /*m*/) {
    switch (statistic) {
      case Statistic::kPeakThreadCount: reset_peak_thread_count(); return true;
      case Statistic::kContentionCount:
      case Statistic::kContentionTime:
      case Statistic::kContention: reset_contention(subject.j, statistic); return true;
      case Statistic::kPeakPoolUsage: {
        const std::optional<Pool> pool = pool_of_bean(decode(subject.l));
        if (pool) reset_peak_usage(*pool);
        return pool.has_value();
      }
      default: return false;
    }
  });
}

}  // namespace

void add_attribute_functions(Table& table) {
  table.get_long_attribute = get_long;
  table.get_long_attributes = get_longs;
  table.get_bool_attribute = get_bool;
  table.set_bool_attribute = set_bool;
  table.reset_statistic = reset_statistic;
}

}  // namespace hearth::management
