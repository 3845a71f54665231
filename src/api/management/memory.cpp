// The queries of the memory, pool and collector beans.
#include <algorithm>

#include "api/jni/handles.h"
#include "api/management/interface.h"
#include "api/management/memory_beans.h"
#include "heap/access.h"
#include "heap/workers.h"
#include "runtime/object_arrays.h"

namespace hearth::management {
namespace {

template <class Id>
Result<Ref> beans_where(Mutator& m, Known type, int count, FunctionRef<bool(Id)> is_wanted) {
  RootedVector beans(m);
  for (int i = 0; i < count; ++i) {
    if (!is_wanted(static_cast<Id>(i))) continue;
    const Ref bean = TRY(bean_of(m, static_cast<Id>(i)));
    beans.push_back(bean);
  }
  return new_object_array(m, type, beans);
}

jobjectArray get_pools(JNIEnv* env, jobject manager_bean) {
  return in_vm(env, [&](Mutator& m) {
    const std::optional<Manager> manager = manager_of_bean(decode(manager_bean));
    return beans_where<Pool>(m, Known::kMemoryPoolMXBean, kPoolCount,
                             [&](Pool pool) { return exists(pool) && (!manager || manages(*manager, pool)); });
  });
}

jobjectArray get_managers(JNIEnv* env, jobject pool_bean) {
  return in_vm(env, [&](Mutator& m) {
    const std::optional<Pool> pool = pool_of_bean(decode(pool_bean));
    return beans_where<Manager>(m, Known::kMemoryManagerMXBean, kManagerCount,
                                [&](Manager manager) { return !pool || manages(manager, *pool); });
  });
}

std::optional<HeapUsage> collection_usage_of(Pool pool) {
  if (!is_in_heap(pool)) return std::nullopt;
  const HeapUsage now = usage_of(pool);
  const CollectorRecord& latest = latest_collection_of(pool);
  return latest.count != 0 ? latest.after[raw(pool)] : HeapUsage{now.initial, 0, 0, now.max};
}

template <auto kMeasure>
jobject get_pool_usage(JNIEnv* env, jobject bean) {
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    const std::optional<Pool> pool = pool_of_bean(decode(bean));
    const std::optional<HeapUsage> usage = pool ? std::optional<HeapUsage>(kMeasure(*pool)) : std::nullopt;
    return usage ? new_memory_usage(m, *usage) : Ref();
  });
}

jobject get_memory_usage(JNIEnv* env, jboolean of_heap) {
  return in_vm(env, [&](Mutator& m) {
    if (of_heap != 0) return new_memory_usage(m, heap_usage());
    HeapUsage sum{0, 0, 0, SIZE_MAX};  // Side tables have no limit.
    for (int i = kHeapPoolCount; i < kPoolCount; ++i) {
      if (!exists(static_cast<Pool>(i))) continue;
      const HeapUsage usage = usage_of(static_cast<Pool>(i));
      sum.used += usage.used;
      sum.committed += usage.committed;
    }
    return new_memory_usage(m, sum);
  });
}

// The library demands at least one.
jint get_gc_attribute_info(JNIEnv* /*env*/, jobject /*collector*/, GcAttribute* out, jint count) {
  if (count < 1) return 0;
  *out = {"GcThreadCount", 'I', "Number of GC threads"};
  return 1;
}

Result<void> copy_usages(Mutator& m, const PoolUsages& heap_pools, jobjectArray out) {
  const Ref usages = TRY(new_memory_usages(m, heap_pools));
  for (int i = 0; i < std::min(usages.length(), decode(out).length()); ++i) {
    store_element(decode(out), i, usages.elements<Ref>()[i]);
  }
  return {};
}

void get_last_gc_stat(JNIEnv* env, jobject bean, GcStat* out) {
  in_vm(env, [&](Mutator& m) -> Result<void> {
    const std::optional<Manager> collector = manager_of_bean(decode(bean));
    const CollectorRecord record = collector ? record_of(*collector) : CollectorRecord();
    out->index = record.count;
    out->start_millis = record.start_nanos / 1'000'000;
    out->end_millis = record.end_nanos / 1'000'000;
    out->attribute_count = std::min(out->attribute_capacity, 1);
    if (out->attribute_count != 0) out->attributes[0].i = max_gc_workers();
    TRY(copy_usages(m, record.before, out->before));
    return copy_usages(m, record.after, out->after);
  });
}

}  // namespace

void add_memory_functions(Table& table) {
  table.get_memory_pools = get_pools;
  table.get_memory_managers = get_managers;
  table.get_pool_usage = get_pool_usage<usage_of>;
  table.get_peak_pool_usage = get_pool_usage<peak_usage_of>;
  table.get_pool_collection_usage = get_pool_usage<collection_usage_of>;
  table.get_memory_usage = get_memory_usage;
  table.get_gc_attribute_info = get_gc_attribute_info;
  table.get_last_gc_stat = get_last_gc_stat;
}

}  // namespace hearth::management
