#pragma once

// The code cache as reports divide it up. Segments are labels on one budget, not walls: the line between the two
// segments for methods starts where the flags put it, and gives way before either is full.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "codecache/code_cache.h"

namespace hearth {

enum class CodeAccount : uint8_t {
  kNonMethod,  // Only what WhiteBox holds there.
  kBudget,
  kProfiled,  // Cold code that profiles.
  kNonProfiled,
  // Outside the budget.
  kFixedCode,
  kSideTables,
};

// HotSpot's name, if it has one.
std::string_view name_of(CodeAccount account);
size_t used_by(CodeAccount account, const CodeCacheUsage& usage);
// SIZE_MAX if there is no limit. `profiled_size` is the size asked for that segment.
size_t size_of(CodeAccount account, const CodeCacheUsage& usage, size_t profiled_size);

// Each reader of peaks resets its own.
enum class PeakReader : uint8_t { kReport, kBean, kThreshold };
// For the code cache, under its lock, when it has grown.
void note_peaks(const CodeCacheUsage& usage);
size_t peak_of(CodeAccount account, PeakReader reader);
// Returns the peak so far.
size_t reset_peak(CodeAccount account, PeakReader reader);

}  // namespace hearth
