#include "codecache/eviction_policy.h"

#include <algorithm>
#include <numeric>

namespace hearth {
namespace {

// To compile a byte of code.
constexpr float kColdNanosPerByte = 10;
constexpr float kOptimizedNanosPerByte = 150;
constexpr float kOptimizedAdvantage = 3;
constexpr float kAdmissionMargin = 3;
constexpr size_t kBatchShare = 12;

float worth_per_byte(const Tenant& tenant) {
  return tenant.benefit * (tenant.is_optimized ? kOptimizedAdvantage : 1) / static_cast<float>(tenant.size);
}

}  // namespace

bool is_worth_room(const Tenant& newcomer, float price) {
  const float cost =
      static_cast<float>(newcomer.size) * (newcomer.is_optimized ? kOptimizedNanosPerByte : kColdNanosPerByte);
  return newcomer.benefit >= cost && worth_per_byte(newcomer) >= kAdmissionMargin * price;
}

EvictionPlan plan_eviction(std::span<const Tenant> residents, size_t capacity, const Tenant& newcomer) {
  std::vector<size_t> order(residents.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t index) { return worth_per_byte(residents[index]); });
  size_t free = capacity;
  for (const Tenant& resident : residents) free -= resident.size;

  EvictionPlan plan;
  if (newcomer.size > capacity) return plan;
  const size_t wanted = std::max(newcomer.size, capacity / kBatchShare);
  for (auto index = order.begin(); index != order.end() && free < wanted; ++index) {
    const float worth = worth_per_byte(residents[*index]);
    const bool is_needed = free < newcomer.size;
    if (is_needed || worth * kAdmissionMargin <= worth_per_byte(newcomer)) plan.price = worth;
    if (worth * (is_needed ? 1 : kAdmissionMargin) > worth_per_byte(newcomer)) break;
    plan.victims.push_back(*index);
    free += residents[*index].size;
  }
  plan.admits = free >= newcomer.size;
  if (!plan.admits) plan.victims.clear();
  return plan;
}

}  // namespace hearth
