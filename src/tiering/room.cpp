#include "tiering/room.h"

#include <algorithm>
#include <cstdio>
#include <random>

#include "base/options.h"
#include "base/os.h"
#include "codecache/code_cache.h"
#include "codecache/eviction_policy.h"
#include "codecache/sweeper.h"
#include "thread/safepoint.h"
#include "tiering/compilation.h"
#include "tiering/sampler.h"
#include "x64/stubs.h"

namespace hearth {
namespace {

// What the interpreter takes for a call or an iteration: so much, and more for each byte of bytecode or of code.
constexpr float kNanosPerTick = 15;
constexpr float kNanosPerBytecode = 0.4F;
constexpr float kNanosPerCodeByte = 0.08F;
constexpr float kMostNanosPerTick = 3000;
// How many times longer the interpreter would have taken.
constexpr float kColdSpeedup = 2;
constexpr float kOptimizedSpeedup = 6;
// Code for a byte of bytecode, before there is a body to measure.
constexpr size_t kCodeBytesPerBytecode = 8;
constexpr size_t kLeastBodySize = 64;

constexpr int32_t kCountedCalls = 100;
constexpr float kMostExtrapolation = 100;

// Freeing retired code is enough if it gives this share of the cache.
constexpr size_t kSufficientShare = 16;
// Eviction is said to cost real time once this much has been lost lately: about a fifth of a processor.
constexpr float kCostlyNanos = 0.3F * Fading::kHalfLifeMillis * 1e6F;
constexpr uint32_t kStressEvictionShare = 4;

struct Market {
  Fading price;
  Fading lost_nanos;           // By methods that were evicted.
  size_t returning_bytes = 0;  // Of the distinct ones among them.
  bool has_advised = false;
  EvictionStatistics statistics;
};
constinit Guarded<Market, Rank::kLeaf> market;
constinit std::atomic<bool> has_been_full = false;
constinit std::atomic<int64_t> counting_since_nanos = 0;

// MethodState::evicted_size, once the method has been counted as returning.
constexpr uint32_t kHasReturned = 1U << 31;

uint32_t now_millis() { return static_cast<uint32_t>(monotonic_nanos() / 1'000'000); }

Tenant tenant_of(const Body& body, uint32_t now) {
  return {footprint_of(body.size()), body.method().state().benefit.at(now), body.is_optimized()};
}

void keep_idle_share(Fading& amount) { amount.set(amount.at(now_millis()) * kShareKeptWhenIdle, now_millis()); }

void credit_calls(const Body& body, float calls) {
  const float nanos = std::min(kNanosPerTick + kNanosPerCodeByte * static_cast<float>(body.size()), kMostNanosPerTick);
  body.method().state().benefit.add(calls * nanos, now_millis());
}

void advise_on_size(size_t returning_bytes) {
  size_t needed = returning_bytes;
  for_each_body([&](const Body& body) {
    needed += (body.method().state().evicted_size & kHasReturned) == 0 ? footprint_of(body.size()) : 0;
  });
  needed = std::max(needed + needed / 4, 2 * code_cache_usage().capacity);
  std::fprintf(stderr,
               "Hearth: the code cache is too small to hold all the hot code, which is costing time; "
               "-XX:ReservedCodeCacheSize=%zum would do.\n",
               align_up(needed, kMiB) / kMiB);
}

void note_loss(MethodState& state, float nanos) {
  size_t returning_bytes = 0;
  {
    auto locked = market.lock();
    if ((state.evicted_size & kHasReturned) == 0) locked->returning_bytes += state.evicted_size;
    state.evicted_size |= kHasReturned;
    locked->lost_nanos.add(nanos, now_millis());
    if (locked->lost_nanos.at(now_millis()) < kCostlyNanos || std::exchange(locked->has_advised, true)) return;
    returning_bytes = locked->returning_bytes;
  }
  if (options().print_warnings) advise_on_size(returning_bytes);
}

void evict(const Body& body) {
  const auto bytes = static_cast<uint32_t>(footprint_of(body.size()));
  if (event_enabled<Evicted>()) emit(Evicted{label_of(body.method()), body.level(), bytes, body.compile_id()});
  MethodState& state = body.method().state();
  state.evicted_size = (state.evicted_size & kHasReturned) | bytes;
  retire_body(body, kEvicted);
  auto locked = market.lock();
  ++locked->statistics.evicted_bodies;
  locked->statistics.evicted_bytes += bytes;
}

bool evict_for(const Tenant& newcomer, size_t capacity) {
  const uint32_t now = now_millis();
  std::vector<const Body*> bodies;
  std::vector<Tenant> residents;
  for_each_body([&](const Body& body) {
    bodies.push_back(&body);
    residents.push_back(tenant_of(body, now));
  });
  const EvictionPlan plan = plan_eviction(residents, capacity, newcomer);
  for (const size_t victim : plan.victims) evict(*bodies[victim]);
  auto locked = market.lock();
  if (newcomer.size <= capacity) locked->price.set(plan.price, now);
  locked->statistics.refusals += plan.admits ? 0 : 1;
  return plan.admits;
}

void evict_at_random(Mutator& m) {
  const StoppedWorld stopped(m);
  static std::minstd_rand random(options().stress_seed);
  if (random() % options().stress_interval != 0) return;
  std::vector<const Body*> victims;
  for_each_body([&](const Body& body) {
    if (random() % kStressEvictionShare == 0) victims.push_back(&body);
  });
  for (const Body* body : victims) evict(*body);
  sweep_code_cache();
  compact_code_cache();
}

}  // namespace

void credit_interpreted_ticks(Method& method, int32_t ticks) {
  const float nanos =
      static_cast<float>(ticks) *
      std::min(kNanosPerTick + kNanosPerBytecode * static_cast<float>(method.code_length()), kMostNanosPerTick);
  MethodState& state = method.state();
  state.benefit.add(nanos, now_millis());
  if (state.evicted_size != 0 && state.body == nullptr && !stress(Stress::kEvictCode)) note_loss(state, nanos);
}

void credit_sampled_time(const Body& body) {
  const float speedup = body.is_optimized() ? kOptimizedSpeedup : kColdSpeedup;
  body.method().state().benefit.add(speedup * 1e6F * static_cast<float>(options().jit.sampling_ms), now_millis());
}

void count_calls_if_due() {
  const int64_t now = monotonic_nanos();
  if (now - counting_since_nanos < int64_t{kCountingPeriodMillis} * 1'000'000) return;
  counting_since_nanos = now;
  if (const CodeCacheUsage usage = code_cache_usage(); usage.used < usage.capacity / 2 && !stress(Stress::kEvictCode))
    return;
  keep_idle_share(market.lock()->price);
  const void* counted_entry = address_of(x64::Stub::kCountedEntry);
  intercept_calls(counted_entry, [&](const Body& body) {
    MethodState& state = body.method().state();
    const int32_t calls = kCountedCalls - std::max(state.watched_calls_left, 0);
    if (body.method().entry == counted_entry) {
      calls != 0 ? credit_calls(body, static_cast<float>(calls)) : keep_idle_share(state.benefit);
    }
    state.watched_code = body.code();
    state.watched_calls_left = kCountedCalls;
  });
}

void credit_counted_calls(Method& method) {
  const auto elapsed_nanos = static_cast<float>(monotonic_nanos() - counting_since_nanos);
  if (const Body* body = load_acquire(method.state().body)) {
    credit_calls(*body,
                 kCountedCalls * std::clamp(kCountingPeriodMillis * 1e6F / elapsed_nanos, 1.0F, kMostExtrapolation));
  }
  stop_intercepting_calls(method);
}

bool deserves_room(Method& method, OptLevel level) {
  if (!has_been_full) return true;
  const MethodState& state = method.state();
  const size_t size = state.evicted_size != 0 ? state.evicted_size & ~kHasReturned
                                              : kLeastBodySize + kCodeBytesPerBytecode * method.code_length();
  const uint32_t now = now_millis();
  if (const CodeCacheUsage usage = code_cache_usage(); usage.used - usage.retired + size < usage.capacity / 2)
    return true;
  return is_worth_room({size, state.benefit.at(now), level > OptLevel::kCold}, market.lock()->price.at(now));
}

bool is_room_scarce() {
  const CodeCacheUsage usage = code_cache_usage();
  return usage.optimized > usage.capacity / 2;
}

bool make_room(Mutator& m, const CompiledMethod& compiled) {
  const Tenant newcomer{footprint_of(compiled.code.bytes.size()),
                        compiled.description.method->state().benefit.at(now_millis()),
                        compiled.description.safepoints != nullptr};
  has_been_full = true;
  ++market.lock()->statistics.times_full;
  if (event_enabled<CodeCacheFull>()) emit(CodeCacheFull{newcomer.size});
  start_sampler();
  const StoppedWorld stopped(m);
  const CodeCacheUsage usage = code_cache_usage();
  const size_t free = usage.capacity - usage.used + usage.retired;
  if (free < std::max(newcomer.size, usage.capacity / kSufficientShare) &&
      !evict_for(newcomer, usage.capacity - usage.held))
    return false;
  sweep_code_cache();
  compact_code_cache();
  return true;
}

void tidy_code_cache(Mutator& m) {
  if (stress(Stress::kEvictCode)) evict_at_random(m);
  if (code_cache_usage().retired < kRoutineSweepBytes) return;
  const StoppedWorld stopped(m);
  sweep_code_cache();
}

EvictionStatistics eviction_statistics() { return market.lock()->statistics; }

}  // namespace hearth
