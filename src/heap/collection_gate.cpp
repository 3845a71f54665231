#include "heap/collection_gate.h"

#include <algorithm>

#include "heap/heap.h"
#include "thread/safepoint.h"

namespace hearth {
namespace {

constinit Parker region_closed;

// No critical region opens while the gate is closed, so the collector cannot starve.
bool is_closed(uint32_t state) { return (state & 1) != 0; }

void wait_for_change(Mutator& m, uint32_t state) {
  const Blocked blocked(m);
  while (collection_epoch == state) futex_wait(collection_epoch, state);
}

}  // namespace

bool try_with_movable_objects(Mutator& m, FunctionRef<void(std::span<Thread* const>)> collect) {
  if (const uint32_t state = collection_epoch.fetch_or(1); is_closed(state)) {
    wait_for_change(m, state);
    return false;
  }
  for (;;) {
    {
      const StoppedWorld world(m);
      if (std::ranges::none_of(world.threads(), &Thread::critical_depth)) {
        collect(world.threads());
        ++collection_epoch;
        break;
      }
    }
    constexpr int64_t kRetryNanos = 10'000'000;  // A thread may end without closing its region.
    const Blocked blocked(m);
    region_closed.park(kRetryNanos);
  }
  futex_wake_all(collection_epoch);
  return true;
}

// The depth changes only while its thread runs, so a stopped world reads it exactly.
void enter_critical(Mutator& m) {
  for (uint32_t state = collection_epoch; m.critical_depth == 0 && is_closed(state); state = collection_epoch)
    wait_for_change(m, state);
  ++m.critical_depth;
}

void leave_critical(Mutator& m) {
  if (m.critical_depth != 0 && --m.critical_depth == 0 && is_closed(collection_epoch)) region_closed.unpark();
}

}  // namespace hearth
