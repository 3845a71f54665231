#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hearth {

// One output of -Xlog:SELECTIONS:OUTPUT:DECORATORS:OPTIONS, and what goes to it.
struct LogOutput {
  enum Topic : uint8_t { kGc = 1, kClassLoad = 2, kClassUnload = 4, kCodeCache = 8, kEviction = 16 };
  // In the order in which they are printed.
  enum class Decorator : uint8_t {
    kTime,
    kUtcTime,
    kUptime,
    kTimeMillis,
    kUptimeMillis,
    kTimeNanos,
    kUptimeNanos,
    kHostName,
    kPid,
    kTid,
    kLevel,
    kTags
  };

  std::string name = "stdout";  // "stdout", "stderr", or a path in which %p and %t are still to be replaced.
  uint8_t topics = 0;           // A set of Topics.
  std::string selections;       // All that were given for it, each with a comma after it.
  std::vector<Decorator> decorators = {Decorator::kUptime, Decorator::kLevel, Decorator::kTags};
  int64_t file_count = 5;        // Older files that rotation keeps; 0 never rotates.
  int64_t file_size = 20 << 20;  // The size at which a file is rotated; 0 never rotates.
};

// Applies the text after "-Xlog:" to `outputs`, and adds to `silent` the selections that Hearth has no messages for.
// Returns what is wrong with the text, or nothing.
[[nodiscard]] std::optional<std::string> parse_log_option(std::string_view text, std::vector<LogOutput>& outputs,
                                                          std::vector<std::string_view>& silent);

// Numbered as Flight Recorder's Java code does.
enum class LogLevel : uint8_t { kTrace = 1, kDebug, kInfo, kWarning, kError, kOff };

// The least level of the messages with these tags, such as "jfr,system", that `selections` ask for. Nothing if none of
// them matches the tags.
std::optional<LogLevel> selected_level(std::string_view selections, std::string_view tags);
std::string_view name_of(LogLevel level);

// The output of that name, added if it is new.
LogOutput& log_output_named(std::string_view name, std::vector<LogOutput>& outputs);

}  // namespace hearth
