#pragma once

#include <atomic>
#include <cstdint>

#include "model/method.h"

namespace hearth {

// The bits of MethodState::tiering_flags.
enum TieringFlag : uint32_t {
  kCompilingCold = 1,
  kQueued = 2,
  kLoopQueued = 4,
  kHasBeenHot = 8,
  kWarmFailed = 16,
  kHotFailed = 32,
  kLoopFailed = 64,
  kWasDiscarded = 128,
  kProfileIsMature = 256,
  kHasCounted = 512,
  kSawRedefinition = 1 << 27,
  kAwaitsStoredCode = 1 << 16,  // Its counter is set for another try, and not for its maturity.
  // Only tiering/control.h sets these.
  kColdBarred = 1 << 28,
  kColdLoopsBarred = 1 << 29,
  kOptimizerBarred = 1 << 30,
  kOptimizedLoopsBarred = 1U << 31,
};

inline std::atomic_ref<uint32_t> flags_of(Method& method) { return std::atomic_ref(method.state().tiering_flags); }

}  // namespace hearth
