#pragma once

#include <cstdint>

namespace hearth {

// An amount that halves every kHalfLifeMillis. Races lose updates, and no more.
class Fading {
 public:
  static constexpr uint32_t kHalfLifeMillis = 3000;

  float at(uint32_t now_millis) const {
    const auto age = static_cast<int32_t>(now_millis - since_millis_);
    return age <= 0 ? value_ : value_ * remaining_after(age);
  }
  void set(float value, uint32_t now_millis) {
    value_ = value;
    since_millis_ = now_millis;
  }
  void add(float amount, uint32_t now_millis) { set(at(now_millis) + amount, now_millis); }

 private:
  // Exact at whole half-lives and linear between them, which spares every start the loading of libm.
  static float remaining_after(uint32_t millis) {
    if (millis / kHalfLifeMillis >= 64) return 0;
    const float fraction = static_cast<float>(millis % kHalfLifeMillis) / kHalfLifeMillis;
    return (1 - fraction / 2) / static_cast<float>(uint64_t{1} << millis / kHalfLifeMillis);
  }

  float value_ = 0;
  uint32_t since_millis_ = 0;
};

}  // namespace hearth
