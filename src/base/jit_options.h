#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/method_pattern.h"

namespace hearth {

// How hard the compiler works on a method, as the verbose log names it.
enum class OptLevel : uint8_t { kNoOpt, kCold, kWarm, kHot, kVeryHot, kScorching };
inline constexpr int kOptLevelCount = 6;

// The log's spelling, such as "very-hot".
std::string_view name_of(OptLevel level);

// What -Xjit asks for. Only the last -Xjit counts.
struct JitOptions {
  // The topics of verbose={...}. Plain `verbose` is kCompileEnd.
  enum Topic : uint8_t {
    kCompileStart = 1,
    kCompileEnd = 2,
    kCompilePerformance = 4,
    kDeoptimization = 8,
    kCodeCache = 16,
    kInlining = 32
  };

  std::string text;     // As typed, after the colon.
  uint8_t verbose = 0;  // A set of Topics.
  std::string vlog;     // The stem of the verbose log's file name; empty for standard error.
  std::string log;      // The stem of the trace log's file name.
  bool trace_il_gen = false;
  bool trace_passes = false;
  bool trace_code = false;
  std::optional<int> count;          // Calls before a method is compiled; 0 compiles it before it first runs.
  std::optional<int> profile_count;  // Calls and loop iterations in cold code before the optimizer is asked.
  std::optional<OptLevel> opt_level;
  std::optional<OptLevel> first_opt_level;  // What cold code is followed by.
  std::vector<MethodPattern> exclude;
  std::vector<MethodPattern> limit;
  std::string limit_file;                   // As typed.
  std::vector<std::string> listed_methods;  // By that file; sorted.
  int sampling_ms = 1;                      // The period of the timer that samples threads.

  // Whether exclude=, limit= and limitfile= let the method be compiled. The class name has slashes.
  bool allows(std::string_view class_name, std::string_view name, std::string_view descriptor) const;

  // The settings in effect, one an element, as the verbose log's header lists them.
  std::vector<std::string> settings() const;
};

// Replaces `jit` by what `text` says. Returns what is wrong with the text, or nothing.
[[nodiscard]] std::optional<std::string> parse_jit_options(std::string_view text, JitOptions& jit);

}  // namespace hearth
