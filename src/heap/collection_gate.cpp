#include "heap/collection_gate.h"

#include <algorithm>

#include "heap/heap.h"
#include "thread/safepoint.h"

namespace hearth {
namespace {

// Odd while a thread collects or waits to. No critical region opens meanwhile, so the collector cannot starve.
constinit std::atomic<uint32_t> gate = 0;
constinit Parker region_closed;

bool is_closed(uint32_t state) { return (state & 1) != 0; }

void wait_for_change(Mutator& m, uint32_t state) {
  const Blocked blocked(m);
  while (gate == state) futex_wait(gate, state);
}

}  // namespace

bool try_with_movable_objects(Mutator& m, FunctionRef<void(std::span<Thread* const>)> collect) {
  if (const uint32_t state = gate.fetch_or(1); is_closed(state)) {
    wait_for_change(m, state);
    return false;
  }
  for (;;) {
    {
      const StoppedWorld world(m);
      if (std::ranges::none_of(world.threads(), &Thread::critical_depth)) {
        collect(world.threads());
        ++gate;
        break;
      }
    }
    constexpr int64_t kRetryNanos = 10'000'000;  // A thread may end without closing its region.
    const Blocked blocked(m);
    region_closed.park(kRetryNanos);
  }
  futex_wake_all(gate);
  return true;
}

uint32_t collection_epoch() { return gate.load(std::memory_order_acquire); }

// The depth changes only while its thread runs, so a stopped world reads it exactly.
void enter_critical(Mutator& m) {
  for (uint32_t state = gate; m.critical_depth == 0 && is_closed(state); state = gate) wait_for_change(m, state);
  ++m.critical_depth;
}

void leave_critical(Mutator& m) {
  if (m.critical_depth != 0 && --m.critical_depth == 0 && is_closed(gate)) region_closed.unpark();
}

}  // namespace hearth
