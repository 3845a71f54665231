// Usage thresholds and collection notifications, delivered by a thread that starts when the first is asked for.
#include <string>
#include <vector>

#include "api/jni/handles.h"
#include "api/management/interface.h"
#include "api/management/memory_beans.h"
#include "base/events.h"
#include "base/os.h"
#include "heap/global_refs.h"
#include "heap/workers.h"
#include "runtime/boxing.h"
#include "runtime/exceptions.h"
#include "runtime/java_threads.h"
#include "runtime/object_arrays.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth::management {
namespace {

// Usage is compared with the thresholds after each collection, and this often in between.
constexpr int64_t kPollNanos = 50'000'000;
// Beyond this many, a listener is not keeping up, and further collections go unreported.
constexpr size_t kMostWaitingCollections = 1024;

struct Watch {
  Ref* sensor = nullptr;
  size_t high = 0;  // 0 switches the watch off.
  size_t low = 0;
  bool starts_below = false;  // The usage was below the threshold when that was last set.
};

struct Collection {
  Manager collector;
  CollectorRecord record;
  std::string cause;
};

struct Requests {
  std::array<Watch, kPoolCount> usage;
  std::array<Watch, kPoolCount> after_collection;
  std::array<bool, kManagerCount> notifies{};
  std::vector<Collection> collections;
};

constinit Immortal<Guarded<Requests, Rank::kLeaf>> requests;
constinit Parker has_news;

class CollectionSink final : public Sink<Collected> {
 public:
  void on(const Collected& event) override {
    const Manager collector = event.pause == Pause::kYoung ? Manager::kYoung : Manager::kFull;
    if (auto state = requests->lock(); state->collections.size() < kMostWaitingCollections) {
      state->collections.push_back({collector, record_of(collector), std::string(event.cause)});
    }
    has_news.unpark();
  }
};

Result<void> send_notification(Mutator& m, const Collection& collection) {
  static constinit KnownMethod get_builder{Known::kGarbageCollectorExtImpl, "getGcInfoBuilder",
                                           "()Lcom/sun/management/internal/GcInfoBuilder;"};
  static constinit KnownMethod new_info{
      Known::kGcInfo, "<init>",
      "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;"
      "[Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V"};
  static constinit KnownMethod notify{
      Known::kGarbageCollectorExtImpl, "createGCNotification",
      "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V"};
  const CollectorRecord& record = collection.record;
  const Rooted bean(m, TRY(bean_of(m, collection.collector)));
  const Rooted builder(m, TRY(upcall<Ref>(m, get_builder, bean)));
  const Rooted before(m, TRY(new_memory_usages(m, record.before)));
  const Rooted after(m, TRY(new_memory_usages(m, record.after)));
  const Rooted attributes(m, TRY(new_object_array(m, Known::kObject, 1, [&](size_t /*i*/) {
                            return box(m, BasicType::kInt, to_slot(max_gc_workers()));
                          })));
  const Rooted info(m, TRY(construct(m, new_info, builder, record.count, record.start_nanos / 1'000'000,
                                     record.end_nanos / 1'000'000, before, after, attributes)));
  const Rooted name(m, TRY(new_string(m, name_of(collection.collector))));
  const Rooted action(
      m, TRY(new_string(m, collection.collector == Manager::kFull ? "end of major GC" : "end of minor GC")));
  const Rooted cause(m, TRY(new_string(m, collection.cause)));
  return upcall(m, notify, bean, wall_clock_millis(), name, action, cause, info);
}

// A usage sensor fires when its threshold is crossed; a collection sensor, each time that it is found exceeded.
Result<void> compare(Mutator& m, const Watch& watch, const HeapUsage& usage, bool fires_again, bool& is_on) {
  static constinit KnownMethod trigger{Known::kSensor, "trigger", "(ILjava/lang/management/MemoryUsage;)V"};
  static constinit KnownMethod clear{Known::kSensor, "clear", "(I)V"};
  if (watch.sensor == nullptr) return {};
  if (watch.high != 0 && usage.used >= watch.high) {
    if (std::exchange(is_on, true) && !fires_again) return {};
    const Rooted reading(m, TRY(new_memory_usage(m, usage)));
    return upcall(m, trigger, Handle(watch.sensor), 1, reading);
  }
  const bool has_fallen = watch.high == 0 || usage.used < watch.low;
  return has_fallen && std::exchange(is_on, false) ? upcall(m, clear, Handle(watch.sensor), 0) : Result<void>();
}

void deliver_forever(Mutator& m) {
  std::array<bool, kPoolCount> usage_is_on{};
  std::array<bool, kPoolCount> collection_is_on{};
  // What a listener throws must not end the deliveries to the others.
  const auto go_on = [&](Result<void> /*outcome*/) { m.take_exception(); };
  for (;;) {
    Requests now;
    {
      auto state = requests->lock();
      now = {state->usage, state->after_collection, state->notifies, std::exchange(state->collections, {})};
      for (Watch& watch : state->usage) watch.starts_below = false;
    }
    // The usage may have crossed the new threshold already, and that is news.
    for (int i = 0; i < kPoolCount; ++i) {
      if (now.usage[i].starts_below) go_on(compare(m, {now.usage[i].sensor}, {}, false, usage_is_on[i]));
    }
    for (const Collection& collection : now.collections) {
      for (int i = 0; i < kHeapPoolCount; ++i) {
        go_on(compare(m, now.usage[i], collection.record.before[i], false, usage_is_on[i]));
        if (!manages(collection.collector, static_cast<Pool>(i))) continue;
        go_on(compare(m, now.after_collection[i], collection.record.after[i], true, collection_is_on[i]));
      }
      if (now.notifies[raw(collection.collector)]) go_on(send_notification(m, collection));
    }
    bool polls = false;
    for (int i = 0; i < kPoolCount; ++i) {
      go_on(compare(m, now.usage[i], take_recent_usage(static_cast<Pool>(i)), false, usage_is_on[i]));
      polls |= now.usage[i].high != 0;
    }
    const Blocked blocked(m);
    has_news.park(polls ? kPollNanos : kForever);
  }
}

Result<void> start_delivering(Mutator& m) {
  static constinit std::atomic<bool> is_started = false;
  static constinit CollectionSink sink;
  has_news.unpark();
  if (is_started.exchange(true)) return {};
  if (!start_service_thread(m, "Notification Thread", deliver_forever).ok()) {
    is_started = false;
    return Raised{};
  }
  sink.subscribe();
  return {};
}

Watch& watch_for(Requests& state, Pool pool, Threshold threshold) {
  return (threshold <= Threshold::kUsageLow ? state.usage : state.after_collection)[raw(pool)];
}

// The library gives each pool its two sensors once.
void set_sensor(JNIEnv* env, jobject bean, Threshold threshold, jobject sensor) {
  in_vm(env, [&](Mutator& /*m*/) {
    if (const std::optional<Pool> pool = pool_of_bean(decode(bean))) {
      Ref* root = new_global_root(decode(sensor));
      watch_for(*requests->lock(), *pool, threshold).sensor = root;
    }
  });
}

jlong set_threshold(JNIEnv* env, jobject bean, Threshold threshold, jlong bytes) {
  return in_vm(env, [&](Mutator& m) -> Result<jlong> {
    const std::optional<Pool> pool = pool_of_bean(decode(bean));
    if (!pool || bytes < 0) return raise(m, Known::kIllegalArgumentException, "Invalid threshold value {}", bytes);
    take_recent_usage(*pool);  // What came before does not count against the new threshold.
    const size_t used = usage_of(*pool).used;
    size_t previous = 0;
    {
      auto state = requests->lock();
      Watch& watch = watch_for(*state, *pool, threshold);
      const bool is_high = threshold == Threshold::kUsageHigh || threshold == Threshold::kCollectionHigh;
      previous = std::exchange(is_high ? watch.high : watch.low, bytes);
      if (is_high) watch.starts_below = used < watch.high;
    }
    TRY(start_delivering(m));
    return static_cast<jlong>(previous);
  });
}

void set_notification_enabled(JNIEnv* env, jobject bean, jboolean enabled) {
  in_vm(env, [&](Mutator& m) {
    if (const std::optional<Manager> collector = manager_of_bean(decode(bean))) {
      requests->lock()->notifies[raw(*collector)] = enabled != 0;
    }
    return start_delivering(m);
  });
}

}  // namespace

void add_notification_functions(Table& table) {
  table.set_pool_sensor = set_sensor;
  table.set_pool_threshold = set_threshold;
  table.set_gc_notification_enabled = set_notification_enabled;
}

}  // namespace hearth::management
