#pragma once

// Who gets room in the code cache, as pure functions of one measure: a method's *benefit*, the time that interpreting
// it has cost lately, or would have cost. Benefit fades, so it follows a change of phase.
//
// Room has a *price*: the benefit per byte of the best body that the last eviction had to take. A newcomer must beat
// the price by a margin and must also have lost as much time as it takes to compile. So a working set that is larger
// than the cache settles, and compiling never costs more than not compiling has.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace hearth {

// A body, or a request for one.
struct Tenant {
  size_t size;
  float benefit;
  bool is_optimized;  // Dear to compile, and so to lose.
};

// Calls are counted in periods of this length. A body that gets none in a whole period keeps only this share of its
// benefit, and so does the price, so that a new phase need not wait for the old one to fade.
inline constexpr uint32_t kCountingPeriodMillis = 250;
inline constexpr float kShareKeptWhenIdle = 0.4F;

// Whether a method should be compiled although the cache has been full.
bool is_worth_room(const Tenant& newcomer, float price);

struct EvictionPlan {
  std::vector<size_t> victims;  // Indices of residents.
  bool admits = false;
  float price = 0;
};

// Frees enough for the newcomer, and some more so that evictions are rare, but only from bodies that are worth less.
// If that is not enough it frees nothing, and the price says what it would have taken.
EvictionPlan plan_eviction(std::span<const Tenant> residents, size_t capacity, const Tenant& newcomer);

}  // namespace hearth
