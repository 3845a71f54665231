#pragma once

#include <cstdint>

namespace hearth {

// What generated code does on the collector's behalf.
//
// Allocation: bump Thread::tlab, whose memory is already zero, and store the class (and an array's length).
// An array of more than kMaxInlineArrayLength elements is left to the runtime, so that the bump cannot overflow.
// Barrier: after storing a reference at address A, set card_table[A >> kCardShift] to kDirtyCard. It may be left out
// only for null, or for an object that came from the buffer with no safepoint since: marking beside the program
// needs the card even if the value is known to be old.
struct GcFastPaths {
  static constexpr int kCardShift = 9;
  static constexpr uint8_t kDirtyCard = 1;
  static constexpr int32_t kMaxInlineArrayLength = 1 << 16;

  uint8_t* card_table = nullptr;  // Below 2 GB, and indexed from address zero.
};
inline constinit GcFastPaths gc_fast_paths;

}  // namespace hearth
