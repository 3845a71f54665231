#pragma once

// Feeds the eviction policy and carries out its plans.
//
// A method's benefit comes from its counter while it is interpreted, and from timer samples while it is compiled.
// Most bodies are too quick to be sampled, so once the cache is half full their calls are also counted, a few in
// each period, by a stub in front of them.

#include <cstddef>
#include <cstdint>

#include "codecache/body.h"
#include "thread/thread.h"

namespace hearth {

void credit_interpreted_ticks(Method& method, int32_t ticks);
void credit_sampled_time(const Body& body);
// For the sampler's timer.
void count_calls_if_due();
// When the stub has counted enough calls of a method.
void credit_counted_calls(Method& method);

// Whether to compile at all; false only while the cache is short of room.
bool deserves_room(Method& method, OptLevel level);
// Whether optimized code should spend bytes sparingly.
bool is_room_scarce();
// After an installation has failed. True if trying again is worth while. Stops the world.
bool make_room(Mutator& m, const CompiledMethod& compiled);
inline constexpr size_t kRoutineSweepBytes = 4 * kMiB;
// Before a compilation: frees retired code, if there is that much, and under the stress mode evicts at random.
void tidy_code_cache(Mutator& m);

struct EvictionStatistics {
  int64_t times_full = 0;
  int64_t evicted_bodies = 0;
  int64_t evicted_bytes = 0;
  int64_t refusals = 0;
};
EvictionStatistics eviction_statistics();

}  // namespace hearth
