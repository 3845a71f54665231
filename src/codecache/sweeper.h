#pragma once

#include <cstdint>

namespace hearth {

class PhysicalFrame;

// Frees every retired body. A frame that is running cold code goes on in the interpreter, which shares its layout;
// an optimized one is redirected, and deoptimizes when control returns to it. The world is stopped.
void sweep_code_cache();
// Does that to one frame, of the current thread or a stopped one, and keeps its body.
void leave_compiled_code(const PhysicalFrame& frame);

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
