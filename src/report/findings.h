#pragma once

// The conclusions that both forms of the report draw from a history.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/history.h"

namespace hearth::report {

struct Tally {
  std::string_view name;
  uint64_t amount = 0;
};

// A method that kept going back to the interpreter, or to the compiler.
struct DeoptimizationLoop {
  const MethodHistory* method;
  const DeoptimizationSite* site;  // The most frequent; null if the log has none.
};

// Each list has at most `count` entries, the greatest first.
std::vector<Tally> bytes_by_package(const History& history, size_t count);
std::vector<Tally> failures_by_reason(const History& history, size_t count);
std::vector<DeoptimizationLoop> worst_loops(const History& history, size_t count);
// Those that took the most compilations, and then the most room.
std::vector<const MethodHistory*> notable_methods(const History& history, size_t count);

// The value of -XX:ReservedCodeCacheSize that the run needed, and the sentences that say why.
std::string needed_cache_size(const History& history);
std::string cache_verdict(const History& history);

// As "1,234" and "1.2 MB".
std::string count_text(uint64_t count);
std::string size_text(uint64_t bytes);

}  // namespace hearth::report
