#include "heap/old_collection.h"

#include <algorithm>

#include "base/options.h"
#include "base/os.h"
#include "heap/background.h"
#include "heap/compaction.h"
#include "heap/root_tables.h"
#include "heap/spaces.h"
#include "heap/workers.h"

namespace hearth {
namespace {

auto after(int64_t budget) {
  return [budget, start = uptime_nanos()] { return budget != kForever && uptime_nanos() - start >= budget; };
}

int workers_in_pause() { return workers_for(spaces->old.used() / 4); }

int workers_in_background() {
  const int chosen = options().conc_gc_threads > 0 ? options().conc_gc_threads : max_gc_workers() / 4;
  return std::clamp(chosen, 1, max_gc_workers());
}

}  // namespace

bool OldCollection::begin(std::span<Thread* const> threads, int64_t soft_reference_millis, int64_t budget) {
  if (marking_) {
    spaces->marks.clear(spaces->mirrors.in_use());
    spaces->marks.clear(spaces->old.in_use());
  }
  finish_sweeping();
  marking_.emplace(soft_reference_millis);
  failed_attempts_ = 0;
  marking_nanos_ = 0;
  if (!mark_to_the_end(threads, budget)) return false;
  compact_heap(marking_->roots(), workers_in_pause());
  marking_.reset();
  wasted_bytes_ = 0;
  unload_dead_loaders();
  return true;
}

bool OldCollection::try_to_finish(std::span<Thread* const> threads, int64_t budget) {
  // The program may make new work faster than a pause of that length can do it.
  constexpr int kMostDoublings = 10;
  if (!mark_to_the_end(threads, budget == kForever ? budget : budget << std::min(failed_attempts_, kMostDoublings))) {
    ++failed_attempts_;
    return false;
  }
  LiveMap& marks = spaces->marks;
  visit_weak_roots([&](Ref* root) {
    if (!marks.is_marked(*root)) *root = Ref();
  });
  spaces->mirrors.sweep(marks, spaces->slots);
  marks.clear(spaces->mirrors.in_use());
  sweep_.emplace(marking_->live_bytes());
  marking_.reset();
  unload_dead_loaders();
  return true;
}

bool OldCollection::mark_to_the_end(std::span<Thread* const> threads, int64_t budget) {
  const int64_t start = uptime_nanos();
  const bool is_complete = marking_->trace_from_roots(threads, workers_in_pause(), after(budget));
  if (is_complete) marking_->process_references();
  has_caught_up_ = false;
  marking_nanos_ += uptime_nanos() - start;
  return is_complete;
}

void OldCollection::help_marking(int64_t budget) {
  const int64_t start = uptime_nanos();
  has_caught_up_ = marking_->trace(workers_in_pause(), after(budget));
  marking_nanos_ += uptime_nanos() - start;
}

void OldCollection::help_sweeping(size_t wanted_bytes, int64_t budget) {
  if (!sweep_) return;
  const auto is_late = after(budget);
  sweep([&] { return spaces->holes.bytes() >= wanted_bytes || is_late(); });
}

void OldCollection::work() {
  const auto must_stop = [] { return background_must_stop(); };
  if (sweep_) return sweep(must_stop);
  const int64_t start = uptime_nanos();
  has_caught_up_ = marking_->trace(workers_in_background(), must_stop);
  marking_nanos_ += uptime_nanos() - start;
}

void OldCollection::sweep(ShouldStop should_stop) {
  while (!sweep_->is_done()) {
    if (should_stop()) return;
    sweep_->step();
  }
  wasted_bytes_ = sweep_->wasted_bytes();
  sweep_.reset();
}

void OldCollection::unload_dead_loaders() {
  std::vector<LoaderData*> dead;
  LoaderData::for_each([&](LoaderData& loader) {
    if (!loader.marked) dead.push_back(&loader);
  });
  if (dead.empty()) return;
  for (HeapClient* client : clients_) client->unload(dead);
  for (LoaderData* loader : dead) LoaderData::destroy(*loader);
}

}  // namespace hearth
