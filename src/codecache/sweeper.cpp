#include "codecache/sweeper.h"

#include <set>

#include "base/events.h"
#include "base/os.h"
#include "codecache/call_sites.h"
#include "codecache/code_cache.h"
#include "model/class.h"
#include "thread/baseline_slots.h"
#include "thread/physical_frame.h"

namespace hearth {
namespace {

// The tables of freed bodies that redirected frames still need.
constinit Immortal<std::vector<OwnedSafepointTable>> orphans;
constinit Guarded<SweeperStatistics, Rank::kLeaf> statistics;

int64_t count_time_since(int64_t start_nanos, int64_t SweeperStatistics::* count) {
  const int64_t nanos = monotonic_nanos() - start_nanos;
  auto locked = statistics.lock();
  ++(*locked.*count);
  locked->total_nanos += nanos;
  locked->peak_nanos = std::max(locked->peak_nanos, nanos);
  return nanos;
}

const uint8_t* interpreter_continuation(const PhysicalFrame& frame, const CodeSite& site) {
  if (frame.stop() != ExitKind::kArguments) {
    // Any other call into the VM has had no effect that running the instruction again would repeat.
    return site.is_monitorenter ? code_map.resume_after_monitorenter : code_map.resume;
  }
  return continuation_after_call(frame.method(), site.bci);
}

void move_to_interpreter(const PhysicalFrame& frame, const Body& body) {
  const CodeSite& site = body.site_returning_to(frame.pc());
  set_resume_point(frame.pointer(), frame.method(), site.bci, BaselineSlots(frame).count());
  frame.pc() = interpreter_continuation(frame, site);
}

}  // namespace

SweeperStatistics sweeper_statistics() { return *statistics.lock(); }

void leave_compiled_code(const PhysicalFrame& frame) {
  if (frame.is_compiled()) frame.is_optimized() ? frame.redirect() : move_to_interpreter(frame, *find_body(frame.pc()));
}

void sweep_code_cache() {
  const int64_t start_nanos = monotonic_nanos();
  const CodeCacheUsage before = code_cache_usage();
  std::set<const SafepointTable*> in_use;
  for_each_thread([&](Thread& thread) {
    for (PhysicalFrame frame(thread); !frame.done(); frame.next()) {
      if (!frame.is_compiled()) continue;
      const Body* body = find_body(frame.pc());
      if (body != nullptr && !body->is_retired) continue;
      leave_compiled_code(frame);
      if (frame.is_optimized()) in_use.insert(&frame.safepoint().table());
    }
  });
  free_retired_bodies(*orphans);
  forget_compiled_sites();
  std::erase_if(*orphans, [&](const OwnedSafepointTable& table) { return !in_use.contains(table.get()); });
  const int64_t nanos = count_time_since(start_nanos, &SweeperStatistics::sweeps);
  if (!event_enabled<Swept>()) return;
  const CodeCacheUsage after = code_cache_usage();
  emit(Swept{.bodies = before.bodies - after.bodies,
             .bytes = before.used - after.used,
             .used = after.used,
             .capacity = after.capacity,
             .nanos = nanos});
}

void compact_code_cache() {
  struct Return {
    const uint8_t** address;
    const Body* body;
    ptrdiff_t offset;
  };
  const int64_t start_nanos = monotonic_nanos();
  std::vector<Return> returns;
  for_each_thread([&](Thread& thread) {
    for (PhysicalFrame frame(thread); !frame.done(); frame.next()) {
      const Body* body = frame.is_compiled() ? find_body(frame.pc()) : nullptr;
      if (body != nullptr) returns.push_back({&frame.pc(), body, frame.pc() - body->code()});
    }
  });
  compact_bodies();
  forget_compiled_sites();
  for (const Return& each : returns) *each.address = each.body->code() + each.offset;
  count_time_since(start_nanos, &SweeperStatistics::compactions);
}

}  // namespace hearth
