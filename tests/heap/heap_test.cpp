#include "heap/heap.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "base/options.h"
#include "heap/access.h"
#include "heap/collection_gate.h"
#include "heap/collector.h"
#include "heap/global_refs.h"
#include "heap/reference_fields.h"
#include "heap/spaces.h"
#include "heap/verification.h"

extern "C" [[gnu::weak]] void __asan_init();  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

// The search for a dirty card only gives a hint; an atomic exchange decides who has the card.
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_suppressions() { return "race:find_dirty_card"; }

namespace hearth {
namespace {

// A node has an id and two references; the reference kinds share its size.
constexpr int32_t kId = 8;
constexpr ReferenceRun kNodeRuns[] = {{12, 2}};
constexpr size_t kNodeSize = 32;

Class& make_class(ClassKind kind, LoaderData& loader = LoaderData::boot()) {
  Class& cls = loader.make_array<Class>(1)[0];
  cls.self = &cls;
  cls.kind = kind;
  cls.loader = &loader;
  cls.element_shift = 2;
  cls.instance_size = kNodeSize;
  cls.mirror_size = kNodeSize + 8;
  cls.static_references = {kNodeSize, 2};
  if (!cls.is_array()) cls.reference_runs = kNodeRuns;
  loader.add_class(cls);
  return cls;
}

// There is one heap to a process, so each test runs in a process of its own.
void in_new_heap(void (*test)(Mutator&), int64_t pause_millis = 1000'000) {
  if (__asan_init != nullptr) GTEST_SKIP() << "AddressSanitizer's shadow memory is where the heap must be";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    mutable_options().max_heap_size = 32 * kMiB;
    mutable_options().parallel_gc_threads = 3;
    mutable_options().max_gc_pause_millis = pause_millis;
    field::Reference_next.offset = 16;
    field::Reference_referent.offset = 20;
    field::Reference_discovered.offset = 24;
    field::Class_described.offset = kId;
    HEARTH_CHECK(initialize_heap());
    {
      const InVm vm(Thread::attach());
      test(vm.mutator());
    }
    std::_Exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "^$");
}

void collect_to(Mutator& m, Collector::Depth depth) {
  try_with_movable_objects(m, [&](std::span<Thread* const> threads) {
    collector->finish_sweeping();
    verify_heap();
    collector->collect(threads, depth, GcCause::kDiagnostic);
  });
}

void collect_young_only(Mutator& m) { collect_to(m, Collector::Depth::kYoung); }

// With this goal, no pause has time to mark more than a few hundred objects.
constexpr int64_t kNoTimeToMark = 0;

// Ends the marking that is under way, without compacting.
void finish_marking(Mutator& m) {
  for (const int64_t count = heap_statistics.full.count; heap_statistics.full.count == count;) {
    collect_to(m, Collector::Depth::kOld);
  }
}

Ref new_array(Mutator& m, Class& cls, int32_t length) {
  const Ref array = try_allocate(m, cls, cls.array_size(length));
  if (array) array.field<int32_t>(kArrayLengthOffset) = length;
  return array;
}

Ref& edge(Ref node, size_t which) { return (&node.field<Ref>(kNodeRuns[0].offset))[which]; }

void mutate_a_random_graph(Mutator& m) {
  constexpr int32_t kRoots = 60'000;
  Class& node_class = make_class(ClassKind::kInstance);
  Class& ints = make_class(ClassKind::kPrimitiveArray);
  const Rooted roots(m, new_array(m, make_class(ClassKind::kReferenceArray), kRoots));
  std::vector<int> root_ids(kRoots);
  std::vector<std::array<int, 2>> edges(1);  // By id; 0 is null.
  const auto id_of = [](Ref node) { return node ? node.field<int>(kId) : 0; };
  std::mt19937 random(1);
  for (int step = 1; step <= 1'500'000; ++step) {
    if (random() % 512 == 0) HEARTH_CHECK(new_array(m, ints, static_cast<int32_t>(random() % 50'000)));
    const Ref node = try_allocate(m, node_class, kNodeSize);
    HEARTH_CHECK(id_of(node) == 0 && !edge(node, 0) && !edge(node, 1));
    node.field<int>(kId) = step;
    edges.emplace_back();
    const size_t index = random() % kRoots;
    const Ref other = roots->elements<Ref>()[index];
    if (other && random() % 2 == 0) {
      const size_t which = random() % 2;
      const size_t target = random() % 4 == 0 ? random() % kRoots : kRoots;
      const Ref value = target == kRoots ? node : roots->elements<Ref>()[target];
      store_reference(edge(other, which), value);
      edges[id_of(other)][which] = id_of(value);
    } else {
      store_element(*roots, index, node);
      root_ids[index] = step;
    }
    if (step % 70'000 == 0) collect_to(m, Collector::Depth::kOld);
    if (step % 100'000 != 0) continue;
    step % 400'000 == 0 ? collect_all(m, GcCause::kExplicit) : collect_young_only(m);
    std::vector<Ref> seen(edges.size());
    std::vector<Ref> todo(roots->elements<Ref>().begin(), roots->elements<Ref>().end());
    for (int i = 0; i < kRoots; ++i) HEARTH_CHECK(id_of(todo[i]) == root_ids[i]);
    while (!todo.empty()) {
      const Ref at = todo.back();
      todo.pop_back();
      if (!at || seen[id_of(at)] == at) continue;
      HEARTH_CHECK(!std::exchange(seen[id_of(at)], at));  // Or it was copied twice.
      for (size_t which : {0, 1}) {
        HEARTH_CHECK(id_of(edge(at, which)) == edges[id_of(at)][which]);
        todo.push_back(edge(at, which));
      }
    }
  }
}

TEST(HeapDeathTest, ARandomlyMutatedGraphKeepsItsShape) { in_new_heap(mutate_a_random_graph); }

TEST(HeapDeathTest, SoItDoesWhileItIsMarkedAndSwept) { in_new_heap(mutate_a_random_graph, kNoTimeToMark); }

Ref new_list(Mutator& m, Class& node_class, int length) {
  Rooted list(m);
  for (int id = 1; id <= length; ++id) {
    const Ref node = try_allocate(m, node_class, kNodeSize);
    node.field<int>(kId) = id;
    store_reference(edge(node, 0), *list);
    list.set(node);
  }
  return *list;
}

TEST(HeapDeathTest, WhatMovesBehindTheMarkersBackIsFound) {
  in_new_heap(
      [](Mutator& m) {
        Class& node_class = make_class(ClassKind::kInstance);
        Class& unloadable = make_class(ClassKind::kInstance, LoaderData::create(nullptr, false));
        const Rooted list(m, new_list(m, node_class, 100'000));
        const Rooted weak(m, try_allocate(m, make_class(ClassKind::kWeakReference), kNodeSize));
        Rooted target(m, try_allocate(m, unloadable, kNodeSize));
        store_reference(referent_slot(*weak), *target);
        collect_all(m, GcCause::kExplicit);
        const Ref hidden = *target;
        target.set(Ref());

        collect_to(m, Collector::Depth::kOld);
        try_with_movable_objects(m, [](std::span<Thread* const> /*threads*/) { collector->finish_sweeping(); });
        HEARTH_CHECK(spaces->marks.is_marked(*list) && !spaces->marks.is_marked(hidden));
        store_reference(edge(*list, 1), referent_slot(*weak));
        finish_marking(m);
        HEARTH_CHECK(referent_slot(*weak) == hidden && unloadable_metadata_bytes() != 0);

        edge(*list, 1) = Ref();
        finish_marking(m);
        HEARTH_CHECK(!referent_slot(*weak) && take_pending_references() == *weak && unloadable_metadata_bytes() == 0);
      },
      kNoTimeToMark);
}

TEST(HeapDeathTest, PromotionFillsTheHolesThatASweepLeaves) {
  in_new_heap(
      [](Mutator& m) {
        Class& node_class = make_class(ClassKind::kInstance);
        const Rooted list(m, new_list(m, node_class, 200'000));
        collect_all(m, GcCause::kExplicit);
        const Ref head = *list;
        for (Ref node = head; node; node = edge(node, 0)) {
          for (int dropped = 0; dropped < 3 && edge(node, 0); ++dropped)
            store_reference(edge(node, 0), edge(edge(node, 0), 0));
        }
        const size_t extent = spaces->old.used();
        finish_marking(m);
        HEARTH_CHECK(*list == head && spaces->old_occupied() < extent / 3);
        const Rooted second(m, new_list(m, node_class, 140'000));
        finish_marking(m);
        HEARTH_CHECK(!spaces->is_young(*second) && spaces->old.used() <= extent + 64 * kKiB);
        int objects = 0;
        for_each_live_object(m, [&](Ref /*object*/) { ++objects; });
        HEARTH_CHECK(objects == 190'000);
      },
      kNoTimeToMark);
}

TEST(HeapDeathTest, ReferencesAreClearedInOrderOfStrength) {
  in_new_heap([](Mutator& m) {
    for (const bool is_full : {false, true}) {
      Rooted target(m, try_allocate(m, make_class(ClassKind::kInstance), kNodeSize));
      const auto refer = [&](ClassKind kind) {
        const Ref reference = try_allocate(m, make_class(kind), kNodeSize);
        store_reference(referent_slot(reference), *target);
        return reference;
      };
      const Rooted weak(m, refer(ClassKind::kWeakReference));
      const Rooted finalizer(m, refer(ClassKind::kFinalReference));
      const Rooted phantom(m, refer(ClassKind::kPhantomReference));
      const Ref* weak_root = new_weak_root(*target);
      const auto collect = [&] { is_full ? collect_all(m, GcCause::kExplicit) : collect_young_only(m); };
      if (is_full) collect();
      HEARTH_CHECK(referent_slot(*weak) == *target && !has_pending_references());

      target.set(Ref());
      collect();
      HEARTH_CHECK(!referent_slot(*weak) && *weak_root && referent_slot(*finalizer) == *weak_root);
      HEARTH_CHECK(referent_slot(*phantom) == *weak_root);
      HEARTH_CHECK(take_pending_references() == *finalizer && discovered_slot(*finalizer) == *weak);

      referent_slot(*finalizer) = Ref();
      collect();
      HEARTH_CHECK(!referent_slot(*phantom) && !*weak_root && take_pending_references() == *phantom);
    }
  });
}

TEST(HeapDeathTest, ALoaderLivesAsLongAsAnInstanceAndKeepsItsStatics) {
  in_new_heap([](Mutator& m) {
    Class& cls = make_class(ClassKind::kInstance, LoaderData::create(nullptr, false));
    cls.mirror = try_allocate_mirror(m, make_class(ClassKind::kMirror), cls);
    Rooted instance(m, try_allocate(m, cls, kNodeSize));
    const Ref value = try_allocate(m, make_class(ClassKind::kInstance), kNodeSize);
    store_reference(cls.mirror.field<Ref>(kNodeSize), value);
    const Ref* weak_value = new_weak_root(value);
    collect_young_only(m);
    collect_all(m, GcCause::kExplicit);
    HEARTH_CHECK(*weak_value && *weak_value == cls.mirror.field<Ref>(kNodeSize));
    int objects = 0;
    for_each_live_object(m, [&](Ref /*object*/) { ++objects; });
    HEARTH_CHECK(objects == 3);

    instance.set(Ref());
    collect_all(m, GcCause::kExplicit);
    HEARTH_CHECK(!*weak_value && unloadable_metadata_bytes() == 0);
  });
}

TEST(HeapDeathTest, NearlyAllOfItCanBeFilledAndThenUsedAgain) {
  in_new_heap([](Mutator& m) {
    Class& node_class = make_class(ClassKind::kInstance);
    Rooted list(m);
    size_t bytes = 0;
    for (; const Ref node = try_allocate(m, node_class, kNodeSize); bytes += kNodeSize) {
      store_reference(edge(node, 0), *list);
      list.set(node);
    }
    HEARTH_CHECK(bytes > 31 * kMiB && bytes <= 32 * kMiB);
    list.set(Ref());
    const Ref array = new_array(m, make_class(ClassKind::kPrimitiveArray), 30 * kMiB / 4);
    HEARTH_CHECK(array && std::ranges::count(array.elements<int>(), 0) == array.length());
  });
}

TEST(HeapDeathTest, NothingMovesInACriticalRegion) {
  in_new_heap([](Mutator& m) {
    Class& ints = make_class(ClassKind::kPrimitiveArray);
    const Rooted array(m, new_array(m, ints, 1));
    enter_critical(m);
    const Ref pinned = *array;
    for (int i = 0; i < 4000; ++i) HEARTH_CHECK(new_array(m, ints, 1000));
    collect_all(m, GcCause::kExplicit);
    HEARTH_CHECK(*array == pinned);
    leave_critical(m);
    collect_all(m, GcCause::kExplicit);
    HEARTH_CHECK(*array != pinned);
  });
}

}  // namespace
}  // namespace hearth
