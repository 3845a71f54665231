#include "heap/marking.h"

#include "base/options.h"
#include "heap/references.h"
#include "heap/root_tables.h"
#include "heap/spaces.h"
#include "heap/work_pool.h"
#include "heap/workers.h"
#include "model/loader_data.h"
#include "thread/stack_walk.h"

namespace hearth {
namespace {

// An even task is an address. With no tag, it is that of an object that was unmarked when it was pushed.
constexpr Task kLoaderTag = 2;
constexpr Task kCardTag = 4;

// What the workers of one stretch of marking share.
struct Stretch {
  std::span<Thread* const> threads;
  std::vector<Task> left_over;
  int64_t soft_reference_millis;
  ShouldStop should_stop;
  Claims roots;  // What was left over, then the tables and loaders, then each thread.
  std::atomic<bool> is_stopped = false;
  WorkPool pool{};
};

template <bool kParallel>
class alignas(64) Marker final : public Tracer {
 public:
  void run(Stretch& shared) {
    shared_ = &shared;
    shared.pool.join();
    while (const std::optional<size_t> claim = shared.roots.next()) {
      scan_roots(*claim);
      drain();
    }
    while (shared.pool.refill(tasks_)) drain();
  }

  Ref survivor_of(Ref object) override { return marks_.is_marked(object) ? object : Ref(); }

  void revive_referents(std::span<const Ref> references) override {
    is_reviving_ = true;
    for (const Ref reference : references) push(referent_slot(reference));
    drain();
  }

  void add_to(Marking::Findings& all) const {
    all.tasks.append_range(found_.tasks);
    all.discovered.append_range(found_.discovered);
    all.roots.append_range(found_.roots);
    all.live_bytes += found_.live_bytes;
  }

 private:
  void scan_roots(size_t claim) {
    const auto visit = [this](Ref* root) { push_root(root); };
    if (claim == 0) {
      for (const Task task : shared_->left_over) tasks_.push(task);
    } else if (claim == 1) {
      push_root(pending_list_root());
      visit_global_roots(visit);
    } else {
      visit_thread_roots(*shared_->threads[claim - 2], visit, [this](LoaderData& loader) { keep(loader); });
    }
  }

  void push_root(Ref* root) {
    const Ref object = load_relaxed(*root);
    if (object.is_null()) return;
    found_.roots.push_back({root, object});
    push(object);
  }

  bool is_unmarked(Ref object) const { return object.bits() - 1 < last_old_ && !marks_.is_marked(object); }

  [[gnu::always_inline]] void push(const Ref& slot) {
    if (const Ref object = load_relaxed(slot); is_unmarked(object)) tasks_.push(object.address());
  }

  [[gnu::always_inline]] void keep(LoaderData& loader) {
    if (!loader.marked.load(std::memory_order_relaxed) && !loader.marked.exchange(true)) {
      tasks_.push(address_of(&loader) | kLoaderTag);
    }
  }

  [[gnu::always_inline]] bool must_stop() {
    constexpr uint32_t kStepsPerQuestion = 256;
    if (++steps_ % kStepsPerQuestion != 0 || is_reviving_) return false;
    if (!shared_->is_stopped && shared_->should_stop()) shared_->is_stopped = true;
    return shared_->is_stopped;
  }

  // Objects pass through a short queue, so that their memory has arrived by the time they are scanned.
  void drain() {
    constexpr size_t kQueueLength = 8;
    Ref queue[kQueueLength];
    size_t head = 0;
    size_t tail = 0;
    while (!must_stop()) {
      while (tail - head < kQueueLength && !tasks_.empty()) {
        const Task task = tasks_.pop();
        if (task % kObjectAlignment != 0) {
          scan_other(task);
          break;
        }
        __builtin_prefetch(reinterpret_cast<void*>(task));
        queue[tail++ % kQueueLength] = Ref::at(task);
      }
      if (head != tail) {
        scan(queue[head++ % kQueueLength]);
      } else if (tasks_.empty()) {
        return;
      }
      if (kParallel) shared_->pool.share_if_wanted(tasks_);
    }
    found_.tasks.append_range(tasks_.take_oldest(tasks_.size()));
    while (head != tail) found_.tasks.push_back(queue[head++ % kQueueLength].address());
  }

  [[gnu::always_inline]] void scan_other(Task task) {
    if (is_array_task(task)) {
      for (const Ref& element : tasks_.next_slice(task)) push(element);
    } else if ((task & kLoaderTag) != 0) {
      scan_loader(*reinterpret_cast<LoaderData*>(task - kLoaderTag));
    } else {
      scan_card(task - kCardTag);
    }
  }

  [[gnu::noinline]] void scan_loader(LoaderData& loader) {
    const LockGuard guard(loader.mutex);
    for (Ref* root : loader.roots()) push_root(root);
    for (const Class* cls : loader.classes()) push(cls->mirror);
    for (LoaderData* dependency : loader.dependencies()) keep(*dependency);
  }

  // An unmarked object is scanned whole if it is ever reached. A referent counts as strong here, for this once.
  [[gnu::noinline]] void scan_card(uintptr_t start) {
    for (uintptr_t base = start; base < start + kCardSize; base += SlotBitmap::kBytesPerWord) {
      SlotBitmap::for_each_slot(base, spaces->slots.bits_at(base) & marks_.live_slots_at(base),
                                [this](const Ref* slot) { push(*slot); });
    }
  }

  [[gnu::always_inline]] void scan(Ref object) {
    const Class& cls = object.cls();
    const size_t bytes = size_of(object);
    if (!marks_.mark<kParallel>(object, bytes)) return;
    found_.live_bytes += bytes;
    if (cls.kind == ClassKind::kPrimitiveArray) return;
    keep(*cls.loader);
    if (cls.kind == ClassKind::kReferenceArray) return tasks_.push(array_task(object, 0));
    for_each_field_run(object, cls, [this](const Ref* first, size_t count) {
      while (count-- != 0) push(first[count]);
    });
    if (cls.kind != ClassKind::kInstance) scan_special(object, cls.kind);
  }

  [[gnu::noinline]] void scan_special(Ref object, ClassKind kind) {
    if (kind == ClassKind::kMirror) return keep(*class_of_mirror(object).loader);
    if (kind == ClassKind::kLoader) {
      if (LoaderData* data = get(object, field::ClassLoader_data)) keep(*data);
      return;
    }
    const Ref referent = load_relaxed(referent_slot(object));
    if (!is_unmarked(referent)) return;
    if (is_reviving_ || !is_discoverable(object, kind) || (kind == ClassKind::kSoftReference && is_fresh(object))) {
      return push(referent);
    }
    found_.discovered.push_back(object);
  }

  bool is_fresh(Ref soft_reference) const {
    return soft_reference_clock() - get(soft_reference, field::SoftReference_timestamp) <=
           shared_->soft_reference_millis;
  }

  TaskStack tasks_;
  LiveMap marks_ = spaces->marks;  // A view of the same memory.
  const uint32_t last_old_ = Ref::at(spaces->old.reserved().end).bits() - 1;
  uint32_t steps_ = 0;
  Stretch* shared_ = nullptr;
  bool is_reviving_ = false;  // References are being processed.
  Marking::Findings found_;
};

template <bool kParallel>
void run_markers(Stretch& shared, int workers, Marking::Findings& findings) {
  std::vector<Marker<kParallel>> markers(workers);
  run_on_workers(workers, [&](int number) { markers[number].run(shared); });
  for (const auto& each : markers) each.add_to(findings);
}

}  // namespace

Marking::Marking(int64_t soft_reference_millis) : soft_reference_millis_(soft_reference_millis) {
  LoaderData::for_each([](LoaderData& loader) { loader.marked.store(false, std::memory_order_relaxed); });
}

bool Marking::trace_from_roots(std::span<Thread* const> threads, int workers, ShouldStop should_stop) {
  findings_.roots.clear();
  LoaderData::for_each([this](LoaderData& loader) {
    if (loader.is_permanent() || loader.pins != 0 || !options().class_unloading) loader.marked = true;
    if (loader.marked) findings_.tasks.push_back(address_of(&loader) | kLoaderTag);
  });
  return run(threads, 2 + threads.size(), workers, should_stop);
}

bool Marking::trace(int workers, ShouldStop should_stop) { return run({}, 1, workers, should_stop); }

bool Marking::run(std::span<Thread* const> threads, size_t root_claims, int workers, ShouldStop should_stop) {
  Stretch shared{threads, std::exchange(findings_.tasks, {}), soft_reference_millis_, should_stop, Claims(root_claims)};
  workers > 1 ? run_markers<true>(shared, workers, findings_) : run_markers<false>(shared, 1, findings_);
  return findings_.tasks.empty();
}

void Marking::retrace(std::span<const uint32_t> cards) {
  for (const uint32_t card : cards) findings_.tasks.push_back(card * kCardSize | kCardTag);
}

void Marking::process_references() {
  // The program may have cleared some since they were discovered.
  std::erase_if(findings_.discovered, [](Ref reference) { return referent_slot(reference).is_null(); });
  Marker<false> marker;
  hearth::process_references(findings_.discovered, marker);
  marker.add_to(findings_);
  findings_.roots.push_back({pending_list_root(), *pending_list_root()});  // Last, so that the new head wins.
}

}  // namespace hearth
