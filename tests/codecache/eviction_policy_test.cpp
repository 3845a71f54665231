#include "codecache/eviction_policy.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <numeric>
#include <random>
#include <sstream>

#include "base/bits.h"
#include "base/fading.h"

namespace hearth {
namespace {

constexpr int kPeriodsPerSecond = 1000 / kCountingPeriodMillis;

// The nanoseconds that interpreting each method would take, in one period.
using Period = std::vector<float>;

// A cache of cold code, with the policy fed as tiering/room.cpp feeds it.
class Replay {
 public:
  Replay(std::vector<size_t> sizes, size_t capacity)
      : sizes_(std::move(sizes)), capacity_(capacity), benefits_(sizes_.size()), is_resident_(sizes_.size()) {}

  // Returns the share of the period's work that finds its code in the cache.
  double run(const Period& period) {
    now_ += kCountingPeriodMillis;
    keep_idle_share(price_);
    for (const size_t method : residents_) {
      if (method >= period.size() || period[method] == 0) keep_idle_share(benefits_[method]);
    }
    double hits = 0;
    for (size_t method = 0; method < period.size(); ++method) {
      if (period[method] > 0) benefits_[method].add(period[method], now_);
      if (holds(method)) hits += period[method];
    }
    for (size_t method = 0; method < period.size(); ++method) {
      if (period[method] > 0 && !holds(method)) request(method);
    }
    EXPECT_LE(used_, capacity_);
    return hits / std::accumulate(period.begin(), period.end(), 0.0);
  }

  void run_for(int seconds, const Period& period) {
    for (int i = 0; i < seconds * kPeriodsPerSecond; ++i) run(period);
  }

  bool holds(size_t method) const { return is_resident_[method]; }
  size_t take_compiled_bytes() { return std::exchange(compiled_bytes_, 0); }

 private:
  void keep_idle_share(Fading& amount) const { amount.set(amount.at(now_) * kShareKeptWhenIdle, now_); }
  Tenant tenant(size_t method) const { return {sizes_[method], benefits_[method].at(now_), false}; }

  void request(size_t method) {
    if (has_been_full_ && !is_worth_room(tenant(method), price_.at(now_))) return;
    compiled_bytes_ += sizes_[method];
    if (used_ + sizes_[method] > capacity_ && !make_room(method)) return;
    residents_.push_back(method);
    is_resident_[method] = true;
    used_ += sizes_[method];
  }

  bool make_room(size_t method) {
    has_been_full_ = true;
    std::vector<Tenant> tenants;
    std::ranges::transform(residents_, std::back_inserter(tenants), [&](size_t each) { return tenant(each); });
    EvictionPlan plan = plan_eviction(tenants, capacity_, tenant(method));
    price_.set(plan.price, now_);
    std::ranges::sort(plan.victims, std::greater());
    for (const size_t victim : plan.victims) {
      used_ -= tenants[victim].size;
      is_resident_[residents_[victim]] = false;
      residents_.erase(residents_.begin() + static_cast<ptrdiff_t>(victim));
    }
    return plan.admits;
  }

  std::vector<size_t> sizes_;
  size_t capacity_;
  std::vector<Fading> benefits_;
  std::vector<bool> is_resident_;
  std::vector<size_t> residents_;
  Fading price_;
  uint32_t now_ = 0;
  size_t used_ = 0;
  size_t compiled_bytes_ = 0;
  bool has_been_full_ = false;
};

// One processor's time, shared evenly by methods [first, end).
Period evenly(size_t first, size_t end) {
  Period period(first, 0);
  period.resize(end, 1e6F * kCountingPeriodMillis / static_cast<float>(end - first));
  return period;
}

TEST(EvictionPolicy, TakesTheLeastBenefitPerByteFirst) {
  const Tenant residents[] = {{400, 4000, false}, {100, 2000, false}, {400, 2000, false}, {100, 900, true}};
  const EvictionPlan plan = plan_eviction(residents, 1000, {500, 1e6, false});
  EXPECT_TRUE(plan.admits);
  EXPECT_EQ(plan.victims, (std::vector<size_t>{2, 0}));
}

TEST(EvictionPolicy, EvictsNothingForANewcomerThatItRefuses) {
  const Tenant residents[] = {{100, 1, false}, {900, 1e9, false}};
  for (const Tenant& newcomer : {Tenant{500, 1e6, false}, Tenant{1001, 1e15, true}}) {
    const EvictionPlan plan = plan_eviction(residents, 1000, newcomer);
    EXPECT_FALSE(plan.admits);
    EXPECT_TRUE(plan.victims.empty());
  }
}

TEST(EvictionPolicy, HotCodeWinsItsRoomAndKeepsIt) {
  constexpr size_t kHot = 200;
  Replay cache(std::vector<size_t>(kHot + 1, kKiB), 64 * kKiB);
  Period period = evenly(0, kHot);
  cache.run_for(20, period);
  period.push_back(50 * period[0]);
  cache.run_for(1, period);
  for (int second = 0; second < 20; ++second) {
    ASSERT_TRUE(cache.holds(kHot)) << second;
    cache.run_for(1, period);
  }
}

TEST(EvictionPolicy, FollowsAPhaseChangeWithinASecond) {
  constexpr size_t kPhases = 4;
  constexpr size_t kMethods = 60;
  Replay cache(std::vector<size_t>(kPhases * kMethods, kKiB), 64 * kKiB);
  for (size_t phase = 0; phase < kPhases; ++phase) {
    const Period period = evenly(phase * kMethods, (phase + 1) * kMethods);
    cache.run_for(1, period);
    EXPECT_GT(cache.run(period), 0.9) << phase;
    cache.run_for(20, period);
  }
}

TEST(EvictionPolicy, AWorkingSetLargerThanTheCacheSettles) {
  constexpr size_t kMethods = 256;
  constexpr size_t kCapacity = 64 * kKiB;
  std::minstd_rand random(1);
  Replay cache(std::vector<size_t>(kMethods, kKiB), kCapacity);
  const auto run_noisily = [&](int seconds) {
    double hits = 0;
    for (int i = 0; i < seconds * kPeriodsPerSecond; ++i) {
      Period period = evenly(0, kMethods);
      for (float& nanos : period) nanos *= static_cast<float>(1 + random() % 100) / 50;
      hits += cache.run(period);
    }
    return hits / (seconds * kPeriodsPerSecond);
  };
  run_noisily(10);
  cache.take_compiled_bytes();
  EXPECT_GT(run_noisily(30), 0.9 * kCapacity / (kMethods * kKiB));
  EXPECT_LT(cache.take_compiled_bytes(), 2 * kCapacity);
}

// RecordTrace.java makes these files, and describes them.
struct Trace {
  std::vector<size_t> sizes;
  std::vector<Period> periods;
};

Trace read_trace(const std::string& name) {
  std::ifstream file(HEARTH_TESTS_DIRECTORY "/codecache/" + name);
  Trace trace;
  for (std::string line; std::getline(file, line);) {
    std::istringstream numbers(line);
    if (trace.sizes.empty()) {
      trace.sizes.assign(std::istream_iterator<size_t>(numbers), {});
      continue;
    }
    Period& period = trace.periods.emplace_back(trace.sizes.size());
    for (size_t method = 0, millis = 0; numbers >> method >> millis;)
      period.at(method) = 1e6F * static_cast<float>(millis);
  }
  return trace;
}

double mean_hit_share(Replay& cache, const Trace& trace) {
  double sum = 0;
  for (const Period& period : trace.periods) sum += cache.run(period);
  return sum / static_cast<double>(trace.periods.size());
}

TEST(EvictionPolicy, ServesMostOfJavacFromAQuarterOfItsCode) {
  const Trace trace = read_trace("javac.trace");
  ASSERT_GT(trace.periods.size(), 20U);
  const size_t all_code = std::accumulate(trace.sizes.begin(), trace.sizes.end(), size_t{0});
  Replay roomy(trace.sizes, all_code);
  Replay tight(trace.sizes, all_code / 4);
  EXPECT_GT(mean_hit_share(tight, trace), 0.8 * mean_hit_share(roomy, trace));
  EXPECT_LT(tight.take_compiled_bytes(), 2 * all_code);
}

}  // namespace
}  // namespace hearth
