// The processor time and the heap memory that threads have used.
#include <tsl/robin_map.h>

#include "api/jni/handles.h"
#include "api/management/interface.h"
#include "base/os.h"
#include "heap/statistics.h"

namespace hearth::management {
namespace {

using Measure = int64_t (*)(const Thread&);

Measure cpu_time(bool with_system) {
  if (with_system) return [](const Thread& thread) { return thread_cpu_nanos(thread.pthread); };
  return [](const Thread& thread) { return thread_user_cpu_nanos(thread.pthread); };
}

int64_t id_of(const Thread& thread) {
  return thread.java_thread.is_null() ? -1 : get(thread.java_thread, field::Thread_tid);
}

jlong measure_one(JNIEnv* env, jlong id, Measure measure) {
  return in_vm(env, [&](Mutator& m) {
    if (id == 0) return measure(m);
    int64_t value = -1;
    for_each_thread([&](Thread& thread) {
      if (id_of(thread) == id) value = measure(thread);
    });
    return value;
  });
}

void measure_each(JNIEnv* env, jlongArray ids, jlongArray out, Measure measure) {
  in_vm(env, [&](Mutator& /*m*/) {
    tsl::robin_map<int64_t, int64_t> values;
    for (const int64_t id : decode(ids).elements<int64_t>()) values[id] = -1;
    for_each_thread([&](Thread& thread) {
      if (values.contains(id_of(thread))) values[id_of(thread)] = measure(thread);
    });
    for (int i = 0; i < std::min(decode(ids).length(), decode(out).length()); ++i) {
      decode(out).elements<int64_t>()[i] = values[decode(ids).elements<int64_t>()[i]];
    }
  });
}

jlong total_allocated_bytes(JNIEnv* env) {
  return in_vm(env,
               [](Mutator& /*m*/) { return static_cast<jlong>(heap_statistics.reclaimed_bytes + heap_usage().used); });
}

}  // namespace

void add_thread_usage_functions(Table& table) {
  table.get_one_thread_allocated_memory = [](JNIEnv* env, jlong id) { return measure_one(env, id, allocated_bytes); };
  table.get_thread_allocated_memory = [](JNIEnv* env, jlongArray ids, jlongArray out) {
    measure_each(env, ids, out, allocated_bytes);
  };
  table.get_total_thread_allocated_memory = total_allocated_bytes;
  table.get_thread_cpu_time = [](JNIEnv* env, jlong id) { return measure_one(env, id, cpu_time(true)); };
  table.get_thread_cpu_time_with_kind = [](JNIEnv* env, jlong id, jboolean with_system) {
    return measure_one(env, id, cpu_time(with_system != 0));
  };
  table.get_thread_cpu_times_with_kind = [](JNIEnv* env, jlongArray ids, jlongArray out, jboolean with_system) {
    measure_each(env, ids, out, cpu_time(with_system != 0));
  };
}

}  // namespace hearth::management
