#include "api/management/memory_beans.h"

#include "base/options.h"
#include "base/os.h"
#include "codecache/accounts.h"
#include "heap/global_refs.h"
#include "runtime/class_loading.h"
#include "runtime/object_arrays.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth::management {
namespace {

// Tools recognize pools by these words.
constexpr char kPoolNames[][24] = {"Eden Space", "Survivor Space", "Old Gen", "Metaspace"};
constexpr char kManagerNames[kManagerCount][24] = {"Hearth Young", "Hearth Full", "Metaspace Manager",
                                                   "CodeCacheManager", "Code Support Manager"};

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

std::optional<CodeAccount> account_of(Pool pool) {
  return pool >= Pool::kNonMethod ? std::optional(static_cast<CodeAccount>(raw(pool) - raw(Pool::kNonMethod)))
                                  : std::nullopt;
}

// As it is now, or with `used` bytes in use.
HeapUsage code_usage(CodeAccount account, std::optional<size_t> used = std::nullopt) {
  const CodeCacheUsage cache = code_cache_usage();
  const size_t bytes = used.value_or(used_by(account, cache));
  const size_t max = std::max(bytes, size_of(account, cache, options().profiled_segment_size));
  const size_t committed = account == CodeAccount::kBudget ? cache.committed : align_up(bytes, kPageSize);
  return {0, bytes, std::clamp(committed, bytes, max), max};
}

}  // namespace

bool exists(Pool pool) {
  const bool is_segment = pool == Pool::kNonMethod || pool == Pool::kProfiled || pool == Pool::kNonProfiled;
  return options().segmented_code_cache ? pool != Pool::kCodeCache : !is_segment;
}

bool manages(Manager manager, Pool pool) {
  switch (manager) {
    case Manager::kYoung: return pool <= Pool::kSurvivor;
    case Manager::kFull: return is_in_heap(pool);
    case Manager::kMetaspace: return pool == Pool::kMetaspace;
    case Manager::kCodeCache: return pool > Pool::kMetaspace && pool < Pool::kFixedCode;
    case Manager::kCodeSupport: break;
  }
  return pool >= Pool::kFixedCode;
}

const char* name_of(Manager manager) { return kManagerNames[raw(manager)]; }

Result<Ref> bean_of(Mutator& m, Pool pool) {
  static constinit KnownMethod create{Known::kManagementFactoryHelper, "createMemoryPool",
                                      "(Ljava/lang/String;ZJJ)Ljava/lang/management/MemoryPoolMXBean;"};
  return bean_in(pool_beans[raw(pool)], [&]() -> Result<Ref> {
    const std::optional<CodeAccount> account = account_of(pool);
    const Rooted name(m, TRY(new_string(m, account ? hearth::name_of(*account) : kPoolNames[raw(pool)])));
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
  if (const std::optional<CodeAccount> account = account_of(pool)) return code_usage(*account);
  const size_t used = metadata_bytes_used();
  const bool has_limit = options().max_metaspace_size != Options::kNoMaximum;
  return {0, used, used, has_limit ? std::max<size_t>(used, options().max_metaspace_size) : SIZE_MAX};
}

// The heap's pools are fullest just before a collection, which notes that. Metaspace is sampled when asked about.
HeapUsage peak_usage_of(Pool pool) {
  if (const std::optional<CodeAccount> account = account_of(pool))
    return code_usage(*account, peak_of(*account, PeakReader::kBean));
  const HeapUsage now = usage_of(pool);
  auto all = peaks.lock();
  HeapUsage& peak = (*all)[raw(pool)];
  if (now.used >= peak.used) peak = now;
  return is_in_heap(pool) && heap_statistics.peaks[raw(pool)].used > peak.used ? heap_statistics.peaks[raw(pool)]
                                                                               : peak;
}

HeapUsage take_recent_usage(Pool pool) {
  const std::optional<CodeAccount> account = account_of(pool);
  return account ? code_usage(*account, reset_peak(*account, PeakReader::kThreshold)) : usage_of(pool);
}

void reset_peak_usage(Pool pool) {
  if (const std::optional<CodeAccount> account = account_of(pool))
    return static_cast<void>(reset_peak(*account, PeakReader::kBean));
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
  std::vector<HeapUsage> usages(heap_pools.begin(), heap_pools.end());
  for (int i = kHeapPoolCount; i < kPoolCount; ++i) {
    if (exists(static_cast<Pool>(i))) usages.push_back(usage_of(static_cast<Pool>(i)));
  }
  return new_object_array(m, Known::kMemoryUsage, usages.size(),
                          [&](size_t i) { return new_memory_usage(m, usages[i]); });
}

}  // namespace hearth::management
