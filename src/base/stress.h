#pragma once

#include <atomic>
#include <cstdint>

#include "base/options.h"

namespace hearth {

// The next of the numbers that -XX:HearthStressSeed selects; its high bits are the best.
inline uint64_t next_stress_number() {
  static constinit std::atomic<uint64_t> count = 0;
  // SplitMix64.
  uint64_t random = (++count + (static_cast<uint64_t>(options().stress_seed) << 32)) * 0x9e3779b97f4a7c15;
  random = (random ^ random >> 30) * 0xbf58476d1ce4e5b9;
  return (random ^ random >> 27) * 0x94d049bb133111eb;
}

}  // namespace hearth
