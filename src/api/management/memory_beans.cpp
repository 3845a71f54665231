#include "api/management/memory_beans.h"

#include "base/options.h"
#include "codecache/code_cache.h"
#include "heap/global_refs.h"
#include "runtime/class_loading.h"
#include "runtime/object_arrays.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth::management {
namespace {

// Tools recognize pools by these words.
constexpr char kPoolNames[kPoolCount][16] = {"Eden Space", "Survivor Space", "Old Gen", "Metaspace", "CodeCache"};
constexpr char kManagerNames[kManagerCount][24] = {"Hearth Young", "Hearth Full", "Metaspace Manager",
                                                   "CodeCacheManager"};

constexpr char kCreateCollector[] =
    "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/management/GarbageCollectorMXBean;";

constinit std::atomic<Ref*> pool_beans[kPoolCount];
constinit std::atomic<Ref*> manager_beans[kManagerCount];
constinit Guarded<std::array<HeapUsage, kPoolCount>, Rank::kService> peaks;

// Of threads that race to make a bean, one wins.
Result<Ref> bean_in(std::atomic<Ref*>& slot, FunctionRef<Result<Ref>()> make) {
  if (slot == nullptr) {
    Ref* made = new_global_root(TRY(make()));
    Ref* none = nullptr;
    if (!slot.compare_exchange_strong(none, made)) delete_global_root(made);
  }
  return *slot.load();
}

template <class Id>
std::optional<Id> index_of(std::span<const std::atomic<Ref*>> slots, Ref bean) {
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i] != nullptr && *slots[i] == bean) return static_cast<Id>(i);
  }
  return std::nullopt;
}

}  // namespace

bool manages(Manager manager, Pool pool) {
  switch (manager) {
    case Manager::kYoung: return pool <= Pool::kSurvivor;
    case Manager::kFull: return is_in_heap(pool);
    case Manager::kMetaspace: return pool == Pool::kMetaspace;
    case Manager::kCodeCache: break;
  }
  return pool == Pool::kCodeCache;
}

const char* name_of(Manager manager) { return kManagerNames[raw(manager)]; }

Result<Ref> bean_of(Mutator& m, Pool pool) {
  static constinit KnownMethod create{Known::kManagementFactoryHelper, "createMemoryPool",
                                      "(Ljava/lang/String;ZJJ)Ljava/lang/management/MemoryPoolMXBean;"};
  return bean_in(pool_beans[raw(pool)], [&]() -> Result<Ref> {
    const Rooted name(m, TRY(new_string(m, kPoolNames[raw(pool)])));
    // A threshold of -1 says that the pool takes none: the young pools fill up as a matter of course.
    const int64_t usage_threshold = pool >= Pool::kOld ? 0 : -1;
    const int64_t collection_threshold = is_in_heap(pool) ? 0 : -1;
    return upcall<Ref>(m, create, name, is_in_heap(pool), usage_threshold, collection_threshold);
  });
}

Result<Ref> bean_of(Mutator& m, Manager manager) {
  static constinit KnownMethod create_manager{Known::kManagementFactoryHelper, "createMemoryManager",
                                              "(Ljava/lang/String;)Ljava/lang/management/MemoryManagerMXBean;"};
  static constinit KnownMethod create_plain{Known::kManagementFactoryHelper, "createGarbageCollector",
                                            kCreateCollector};
  static constinit KnownMethod create_extended{Known::kGarbageCollectorExtImpl, "createGarbageCollector",
                                               kCreateCollector};
  return bean_in(manager_beans[raw(manager)], [&]() -> Result<Ref> {
    const Rooted name(m, TRY(new_string(m, name_of(manager))));
    if (!is_collector(manager)) return upcall<Ref>(m, create_manager, name);
    // The module jdk.management may have been left out.
    const bool has_extension = TRY(try_load_boot_class(m, hearth::name_of(Known::kGarbageCollectorExtImpl))) != nullptr;
    return upcall<Ref>(m, has_extension ? create_extended : create_plain, name, Handle());
  });
}

std::optional<Pool> pool_of_bean(Ref bean) { return index_of<Pool>(pool_beans, bean); }
std::optional<Manager> manager_of_bean(Ref bean) { return index_of<Manager>(manager_beans, bean); }

HeapUsage usage_of(Pool pool) {
  if (is_in_heap(pool)) return heap_pool_usages()[raw(pool)];
  if (pool == Pool::kCodeCache) {
    const CodeCacheUsage code = code_cache_usage();
    return {0, code.used, std::clamp(code.committed, code.used, code.capacity), code.capacity};
  }
  const size_t used = metadata_bytes_used();
  const bool has_limit = options().max_metaspace_size != Options::kNoMaximum;
  return {0, used, used, has_limit ? std::max<size_t>(used, options().max_metaspace_size) : SIZE_MAX};
}

// The heap's pools are fullest just before a collection, which notes that. The others are sampled when asked about.
HeapUsage peak_usage_of(Pool pool) {
  const HeapUsage now = usage_of(pool);
  auto all = peaks.lock();
  HeapUsage& peak = (*all)[raw(pool)];
  if (now.used >= peak.used) peak = now;
  return is_in_heap(pool) && heap_statistics.peaks[raw(pool)].used > peak.used ? heap_statistics.peaks[raw(pool)]
                                                                               : peak;
}

void reset_peak_usage(Pool pool) {
  const HeapUsage now = usage_of(pool);
  auto all = peaks.lock();
  (*all)[raw(pool)] = now;
  if (is_in_heap(pool)) heap_statistics.peaks[raw(pool)] = now;
}

const CollectorRecord& latest_collection_of(Pool pool) {
  const bool young_is_later = heap_statistics.young.end_nanos > heap_statistics.full.end_nanos;
  return young_is_later && manages(Manager::kYoung, pool) ? heap_statistics.young : heap_statistics.full;
}

Result<Ref> new_memory_usage(Mutator& m, const HeapUsage& usage) {
  static constinit KnownMethod constructor{Known::kMemoryUsage, "<init>", "(JJJJ)V"};
  return construct(m, constructor, usage.initial, usage.used, usage.committed, usage.max);  // SIZE_MAX reads as -1.
}

Result<Ref> new_memory_usages(Mutator& m, const PoolUsages& heap_pools) {
  return new_object_array(m, Known::kMemoryUsage, kPoolCount, [&](size_t i) {
    return new_memory_usage(m, i < heap_pools.size() ? heap_pools[i] : usage_of(static_cast<Pool>(i)));
  });
}

}  // namespace hearth::management
