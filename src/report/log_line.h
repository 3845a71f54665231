#pragma once

// One line of a -Xjit:verbose log, Hearth's or OpenJ9's. Any run of blanks is one separator and anything may precede
// the line's own text, so that a log survives being quoted, prefixed or pasted from a web page.

#include <cstdint>
#include <optional>
#include <string_view>

namespace hearth::report {

// In rising order of optimization.
inline constexpr std::string_view kLevelNames[] = {"AOT load", "no-opt",   "cold",     "warm",
                                                   "hot",      "very-hot", "scorching"};
inline constexpr size_t kLevelCount = std::size(kLevelNames);
using Level = uint8_t;  // An index of kLevelNames.
inline constexpr Level kAotLoad = 0;

// The texts are views of the line. A number that the line does not give is empty or 0.
struct LogLine {
  enum class Kind : uint8_t {
    kCompiled,
    kInstalled,  // The code cache's own note of a kCompiled.
    kFailed,
    kEvicted,
    kDiscarded,  // For a cause other than a deoptimization.
    kDeoptimized,
    kSwept,
    kReserved,
    kOther,
  };

  Kind kind = Kind::kOther;
  Level level = 0;
  std::string_view method;
  uint64_t method_address = 0;  // Tells namesakes apart.
  uint64_t bytes = 0;           // Taken from the cache, in use after a sweep, or reserved.
  uint64_t micros = 0;          // Of compiling.
  std::optional<uint64_t> millis;
  std::optional<uint64_t> queue_length;
  std::optional<uint64_t> loop_entry;
  bool follows_invalidation = false;
  bool discards_code = false;
  bool is_unloading = false;  // The code went with its class, through no fault of its own.
  std::string_view reason;    // Of a failure or a deoptimization.
  std::string_view site;      // The method in which a deoptimization happened, and where.
  uint64_t bci = 0;
  std::optional<uint64_t> source_line;
};

// Nothing for a line that belongs to no such log.
std::optional<LogLine> parse_line(std::string_view text);

}  // namespace hearth::report
