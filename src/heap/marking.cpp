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

struct Marking {
  std::span<Thread* const> threads;
  int64_t soft_reference_millis;
  Claims roots;  // The tables and loaders, then each thread.
  WorkPool pool{};
};

// An even task is the address of an object that was unmarked when it was pushed, or a LoaderData's plus kLoaderTag.
template <bool kParallel>
class alignas(64) Marker final : public Tracer {
 public:
  void run(Marking& shared) {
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
    is_alone_ = true;
    for (const Ref reference : references) push(referent_slot(reference));
    drain();
  }

  const std::vector<Ref>& discovered() const { return discovered_; }
  const std::vector<MarkedRoot>& roots() const { return roots_; }

 private:
  static constexpr Task kLoaderTag = 2;

  void scan_roots(size_t claim) {
    const auto visit = [this](Ref* root) { push_root(root); };
    if (claim != 0) {
      return visit_thread_roots(*shared_->threads[claim - 1], visit, [this](LoaderData& loader) { keep(loader); });
    }
    push_root(pending_list_root());
    visit_global_roots(visit);
    LoaderData::for_each([this](LoaderData& loader) {
      if (loader.is_permanent() || loader.pins != 0 || !options().class_unloading) keep(loader);
    });
  }

  void push_root(Ref* root) {
    if (root->is_null()) return;
    roots_.push_back({root, *root});
    push(*root);
  }

  [[gnu::always_inline]] void push(Ref object) {
    if (!object.is_null() && !marks_.is_marked(object)) tasks_.push(object.address());
  }

  [[gnu::always_inline]] void keep(LoaderData& loader) {
    if (!loader.marked.load(std::memory_order_relaxed) && !loader.marked.exchange(true)) {
      tasks_.push(address_of(&loader) | kLoaderTag);
    }
  }

  // Objects pass through a short queue, so that their memory has arrived by the time they are scanned.
  void drain() {
    constexpr size_t kQueueLength = 8;
    Ref queue[kQueueLength];
    size_t head = 0;
    size_t tail = 0;
    for (;;) {
      while (tail - head < kQueueLength && !tasks_.empty()) {
        const Task task = tasks_.pop();
        if (is_array_task(task)) {
          for (const Ref element : tasks_.next_slice(task)) push(element);
        } else if ((task & kLoaderTag) != 0) {
          scan_loader(*reinterpret_cast<LoaderData*>(task - kLoaderTag));
        } else {
          __builtin_prefetch(reinterpret_cast<void*>(task));
          queue[tail++ % kQueueLength] = Ref::at(task);
        }
      }
      if (head == tail) return;
      scan(queue[head++ % kQueueLength]);
      if (kParallel && !is_alone_) shared_->pool.share_if_wanted(tasks_);
    }
  }

  [[gnu::noinline]] void scan_loader(LoaderData& loader) {
    for (Ref* root : loader.roots()) push_root(root);
    for (const Class* cls : loader.classes()) push(cls->mirror);
    for (LoaderData* dependency : loader.dependencies()) keep(*dependency);
  }

  [[gnu::always_inline]] void scan(Ref object) {
    const Class& cls = object.cls();
    if (!marks_.mark<kParallel>(object, size_of(object)) || cls.kind == ClassKind::kPrimitiveArray) return;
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
    const Ref referent = referent_slot(object);
    if (referent.is_null() || marks_.is_marked(referent)) return;
    const bool is_fresh =
        kind == ClassKind::kSoftReference &&
        soft_reference_clock() - get(object, field::SoftReference_timestamp) <= shared_->soft_reference_millis;
    if (is_alone_ || is_fresh || !is_discoverable(object, kind)) return push(referent);
    discovered_.push_back(object);
  }

  TaskStack tasks_;
  LiveMap marks_ = spaces->marks;  // A view of the same memory.
  Marking* shared_ = nullptr;
  bool is_alone_ = false;  // The others have finished, and references are being processed.
  std::vector<Ref> discovered_;
  std::vector<MarkedRoot> roots_;
};

template <bool kParallel>
std::vector<MarkedRoot> mark_all(Marking& shared, int workers) {
  std::vector<Marker<kParallel>> markers(workers);
  run_on_workers(workers, [&](int number) { markers[number].run(shared); });

  std::vector<Ref> discovered;
  for (const auto& each : markers)
    discovered.insert(discovered.end(), each.discovered().begin(), each.discovered().end());
  process_references(discovered, markers[0]);

  std::vector<MarkedRoot> roots;
  for (const auto& each : markers) roots.insert(roots.end(), each.roots().begin(), each.roots().end());
  roots.push_back({pending_list_root(), *pending_list_root()});  // Last, so that the new head wins.
  return roots;
}

}  // namespace

std::vector<MarkedRoot> mark_heap(std::span<Thread* const> threads, int64_t soft_reference_millis, int workers) {
  LoaderData::for_each([](LoaderData& loader) { loader.marked.store(false, std::memory_order_relaxed); });
  Marking shared{threads, soft_reference_millis, Claims(1 + threads.size())};
  return workers > 1 ? mark_all<true>(shared, workers) : mark_all<false>(shared, 1);
}

}  // namespace hearth
