#include "heap/heap.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/files.h"
#include "base/flags.h"
#include "base/os.h"
#include "heap/collection_gate.h"
#include "heap/collector.h"
#include "heap/gaps.h"
#include "heap/spaces.h"
#include "heap/walkable_heap.h"

namespace hearth {
namespace {

// Unloadable metadata may grow by this much, or double, between collections on its account.
constexpr size_t kMetadataHeadroom = 32 * kMiB;
constinit std::atomic<size_t> metadata_threshold = kMetadataHeadroom;

// Does nothing inside a critical region, where no object may move.
void collect_now(Mutator& m, Collector::Depth depth, GcCause cause, FunctionRef<void(const WalkableHeap&)> afterwards) {
  const auto collect = [&](std::span<Thread* const> threads) {
    if (collector->collect(threads, depth, cause))
      metadata_threshold = unloadable_metadata_bytes() + std::max(unloadable_metadata_bytes(), kMetadataHeadroom);
    afterwards({threads});
  };
  while (m.critical_depth == 0 && !try_with_movable_objects(m, collect)) {
  }
}

}  // namespace

bool initialize_heap() {
  std::string problem;
  const std::optional<HeapLimits> limits = heap_limits(options(), physical_memory(), problem);
  if (limits && !spaces->reserve(limits->old_reservation(), limits->max_eden, limits->max_survivors())) {
    problem = fmt::format("Could not reserve enough space for a {} MB object heap", limits->max / kMiB);
  }
  if (!limits || !problem.empty()) {
    write_fully(STDERR_FILENO, problem + "\n");
    return false;
  }
  set_flag_ergonomically("MaxHeapSize", limits->max);
  set_flag_ergonomically("InitialHeapSize", limits->initial);
  if (options().max_young_size == 0)
    set_flag_ergonomically("MaxNewSize", limits->max_eden + 2 * limits->max_survivors());
  collector->start(*limits);
  return true;
}

void add_heap_client(HeapClient& client) { collector->add_client(client); }

uintptr_t heap_end_address() { return spaces->end(); }

void collect_all(Mutator& m, GcCause cause) {
  collect_now(m, Collector::Depth::kFull, cause, [](const WalkableHeap& /*heap*/) {});
}

bool note_metadata_growth(Mutator& m) {
  const auto is_within_limit = [] { return metadata_bytes_used() <= options().max_metaspace_size; };
  if (unloadable_metadata_bytes() > metadata_threshold || !is_within_limit()) collect_all(m, GcCause::kMetadata);
  if (!is_within_limit())
    collect_now(m, Collector::Depth::kLastResort, GcCause::kMetadata, [](const WalkableHeap& /*heap*/) {});
  return is_within_limit();
}

void WalkableHeap::for_each_mirror(FunctionRef<void(Ref)> visit) { spaces->mirrors.for_each_mirror(visit); }

void WalkableHeap::for_each_other_object(FunctionRef<void(Ref)> visit) {
  for (const AddressRange range : {spaces->old.in_use(), spaces->survivors().in_use()}) {
    for (uintptr_t at = range.start; at < range.end;) {
      const size_t gap = gap_size_at(at);
      if (gap == 0) visit(Ref::at(at));
      at += gap != 0 ? gap : size_of(Ref::at(at));
    }
  }
}

void with_walkable_heap(Mutator& m, Objects objects, FunctionRef<void(const WalkableHeap&)> inspect) {
  collect_now(m, objects == Objects::kLive ? Collector::Depth::kFull : Collector::Depth::kYoung, GcCause::kDiagnostic,
              [&](const WalkableHeap& heap) {
                collector->finish_sweeping();
                inspect(heap);
              });
}

void for_each_live_object(Mutator& m, FunctionRef<void(Ref)> visit) {
  with_walkable_heap(m, Objects::kLive, [&](const WalkableHeap& /*heap*/) {
    WalkableHeap::for_each_mirror(visit);
    WalkableHeap::for_each_other_object(visit);
  });
}

}  // namespace hearth
