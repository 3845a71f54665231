#include "heap/heap.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/files.h"
#include "base/flags.h"
#include "base/os.h"
#include "heap/collection_gate.h"
#include "heap/collector.h"
#include "heap/packed_heap.h"
#include "heap/spaces.h"

namespace hearth {
namespace {

// Unloadable metadata may grow by this much, or double, between collections on its account.
constexpr size_t kMetadataHeadroom = 32 * kMiB;
constinit std::atomic<size_t> metadata_threshold = kMetadataHeadroom;

// Does nothing inside a critical region, where no object may move.
void collect_fully(Mutator& m, Collector::Depth depth, GcCause cause, FunctionRef<void(const PackedHeap&)> afterwards) {
  const auto collect = [&](std::span<Thread* const> threads) {
    collector->collect(threads, depth, cause);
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
  collect_fully(m, Collector::Depth::kFull, cause, [](const PackedHeap& /*heap*/) {});
}

void collect_young_objects(Mutator& m) {
  const auto collect = [](std::span<Thread* const> threads) {
    collector->collect(threads, Collector::Depth::kYoung, GcCause::kDiagnostic);
  };
  while (m.critical_depth == 0 && !try_with_movable_objects(m, collect)) {
  }
}

bool note_metadata_growth(Mutator& m) {
  const auto is_within_limit = [] { return metadata_bytes_used() <= options().max_metaspace_size; };
  if (unloadable_metadata_bytes() > metadata_threshold || !is_within_limit()) collect_all(m, GcCause::kMetadata);
  if (!is_within_limit())
    collect_fully(m, Collector::Depth::kLastResort, GcCause::kMetadata, [](const PackedHeap& /*heap*/) {});
  return is_within_limit();
}

void PackedHeap::for_each_mirror(FunctionRef<void(Ref)> visit) { spaces->mirrors.for_each_mirror(visit); }

void PackedHeap::for_each_other_object(FunctionRef<void(Ref)> visit) {
  const uintptr_t end = spaces->old.start() + collector->packed_bytes();
  for (uintptr_t at = spaces->old.start(); at < end; at += size_of(Ref::at(at))) visit(Ref::at(at));
}

void with_packed_heap(Mutator& m, FunctionRef<void(const PackedHeap&)> inspect) {
  collect_fully(m, Collector::Depth::kFull, GcCause::kDiagnostic, inspect);
}

void for_each_live_object(Mutator& m, FunctionRef<void(Ref)> visit) {
  with_packed_heap(m, [&](const PackedHeap& /*heap*/) {
    PackedHeap::for_each_mirror(visit);
    PackedHeap::for_each_other_object(visit);
  });
}

}  // namespace hearth
