#pragma once

#include <cstdint>

namespace hearth {

// Frees every retired body. A frame that is running cold code goes on in the interpreter, which shares its layout;
// an optimized one is redirected, and deoptimizes when control returns to it. The world is stopped.
void sweep_code_cache();
// After a sweep, in the same stopped world: moves the bodies so that the free space is in one piece.
void compact_code_cache();

struct SweeperStatistics {
  int64_t sweeps = 0;
  int64_t compactions = 0;
  int64_t total_nanos = 0;
  int64_t peak_nanos = 0;
};
SweeperStatistics sweeper_statistics();

}  // namespace hearth
