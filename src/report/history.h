#pragma once

// What a verbose log says about a run, gathered in one pass. Memory grows with the number of methods, not of lines.
//
// The cache's content is replayed: a body is there from its compilation until a newer one replaces it, it is evicted,
// or it is discarded. Code that goes without a line shows in the next sweep's total.

#include <tsl/robin_map.h>

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "report/log_line.h"
#include "report/numbering.h"

namespace hearth::report {

// Namesakes from different loaders are one. A log may have millions, so they share the two ends of their names.
struct MethodHistory {
  const char* middle = nullptr;  // "/B.run" of "a/B.run()V".
  uint64_t micros = 0;
  uint32_t middle_size : 24 = 0;
  Level level = 0;       // Of its latest body.
  uint32_t package = 0;  // These two are places in `History::texts`.
  uint32_t descriptor = 0;
  uint32_t bytes = 0;  // Of its latest body.
  uint32_t compilations = 0;
  uint32_t failures = 0;
  uint32_t evictions = 0;
  uint32_t deoptimizations = 0;
  uint32_t invalidations = 0;  // The times that its code was thrown away as wrong.
};

struct DeoptimizationSite {
  uint32_t method = 0;  // The compiled one, by its place in `methods`.
  std::string place;
  std::string reason;
  uint64_t count = 0;
};

struct LevelTotals {
  uint64_t compilations = 0;
  uint64_t bytes = 0;
  uint64_t micros = 0;
};

// A stretch of the log.
struct Moment {
  uint64_t events = 0;  // Up to its end.
  uint64_t millis = 0;
  std::array<uint64_t, kLevelCount> bytes{};  // In the cache when that was fullest.
  uint64_t longest_queue = 0;
  uint64_t evicted_bytes = 0;
};

struct Code {
  static constexpr uint32_t kMostBytes = (1 << 28) - 1;

  uint32_t bytes : 28 = 0;
  uint32_t level : 3 = 0;
  uint32_t is_evicted : 1 = 0;
};

// The code of one method of one loader.
struct Resident {
  uint64_t address = 0;
  Code entry;
  Code loops;  // All that is entered in mid-loop.
  uint32_t last_loop_entry = 0;
  bool was_discarded = false;
};

class History {
 public:
  void add(std::span<const std::string_view> log_lines);
  std::string name_of(const MethodHistory& method) const;

  uint64_t lines = 0;  // That are the log's.
  uint64_t stray_lines = 0;
  std::optional<uint64_t> millis;  // The latest time.
  std::optional<uint64_t> capacity;

  std::deque<MethodHistory> methods;
  std::vector<std::string_view> texts;
  std::vector<DeoptimizationSite> sites;
  tsl::robin_map<std::string, uint64_t> failure_reasons;
  std::array<LevelTotals, kLevelCount> levels{};
  std::vector<Moment> timeline;  // At most kMostMoments.

  uint64_t failures = 0;
  uint64_t refusals = 0;  // Failures for lack of room.
  uint64_t deoptimizations = 0;
  uint64_t evictions = 0;
  uint64_t evicted_bytes = 0;
  uint64_t returns = 0;  // Compilations of what had been evicted.
  uint64_t longest_queue = 0;
  uint64_t peak_bytes = 0;
  uint64_t peak_demand = 0;  // The peak, had nothing been evicted.

 private:
  static constexpr size_t kMostMoments = 1024;

  std::string_view keep(std::string_view text);
  uint32_t share(std::string_view text);
  uint32_t index_of(std::string_view name);
  Resident& resident_of(uint32_t method, uint64_t address);
  void remove(Code& code);
  void forget_bodies();
  void add_line(const LogLine& line);
  void add_body(const LogLine& line);
  void add_failure(const LogLine& line);
  void add_eviction(const LogLine& line);
  void add_discard(const LogLine& line);
  void add_deoptimization(const LogLine& line);
  void add_to_timeline(const LogLine& line);

  Arena names_;
  Numbering method_numbers_;
  Numbering text_numbers_;
  Numbering site_numbers_;
  std::deque<Resident> residents_;  // For each method, of its latest namesake.
  tsl::robin_map<uint64_t, Resident> other_residents_;
  std::array<uint64_t, kLevelCount> live_bytes_{};
  uint64_t absent_bytes_ = 0;    // Evicted, and not back.
  uint64_t vanished_bytes_ = 0;  // Counted as live, but gone by the last sweep.
  uint64_t events_ = 0;
  uint64_t events_per_moment_ = 1;
  bool has_compilation_lines_ = false;
};

}  // namespace hearth::report
