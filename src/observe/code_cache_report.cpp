#include "observe/code_cache_report.h"

#include <fmt/core.h>

#include "base/options.h"
#include "base/os.h"
#include "codecache/accounts.h"
#include "codecache/sweeper.h"
#include "observe/method_text.h"
#include "tiering/room.h"

namespace hearth {
namespace {

double millis(int64_t nanos) { return static_cast<double>(nanos) / 1e6; }

// The segments for methods share their bounds, since a body of either kind goes wherever there is room.
std::string heap_lines(std::string_view name, CodeAccount account, const CodeCacheUsage& usage) {
  const size_t size = size_of(account, usage, options().profiled_segment_size);
  const size_t used = used_by(account, usage);
  const bool is_fixed = account == CodeAccount::kFixedCode;
  const uintptr_t start = address_of(is_fixed ? usage.fixed_start : usage.start);
  return fmt::format("{}: size={}Kb used={}Kb max_used={}Kb free={}Kb\n bounds [{:#018x}, {:#018x}, {:#018x}]\n", name,
                     size / kKiB, used / kKiB, peak_of(account, PeakReader::kReport) / kKiB, (size - used) / kKiB,
                     start, start + (is_fixed ? align_up(used, kPageSize) : usage.committed),
                     start + (is_fixed ? size : usage.capacity));
}

}  // namespace

std::string code_cache_report() {
  using enum CodeAccount;
  const CodeCacheUsage usage = code_cache_usage();
  const EvictionStatistics eviction = eviction_statistics();
  const SweeperStatistics sweeper = sweeper_statistics();
  std::string text = !options().segmented_code_cache ? heap_lines(name_of(kBudget), kBudget, usage)
                                                     : heap_lines(name_of(kNonProfiled), kNonProfiled, usage) +
                                                           heap_lines(name_of(kProfiled), kProfiled, usage) +
                                                           heap_lines(name_of(kNonMethod), kFixedCode, usage);
  // The fixed code is one blob. No call needs an adapter, and nothing stops the compilers.
  text += fmt::format(
      " total_blobs={} nmethods={} adapters=0\n compilation: {}\n              stopped_count=0, restarted_count=0\n "
      "full_count={}\n",
      usage.bodies + 1, usage.bodies,
      options().execution_mode == ExecutionMode::kInterpreted ? "disabled (interpreter mode)" : "enabled",
      eviction.times_full);
  text +=
      fmt::format(" outside the budget: fixed_stubs={}Kb side_tables={}Kb side_tables_peak={}Kb\n",
                  usage.fixed_code / kKiB, usage.side_tables / kKiB, peak_of(kSideTables, PeakReader::kReport) / kKiB);
  text += fmt::format(" eviction: evicted_methods={} evicted={}Kb refused={}\n", eviction.evicted_bodies,
                      eviction.evicted_bytes / kKiB, eviction.refusals);
  return text + fmt::format(
                    " sweeper: sweeps={} compactions={} reclaimed_methods={} reclaimed={}Kb total_time={:.3f}ms "
                    "peak_time={:.3f}ms\n",
                    sweeper.sweeps, sweeper.compactions, usage.reclaimed_bodies, usage.reclaimed_bytes / kKiB,
                    millis(sweeper.total_nanos), millis(sweeper.peak_nanos));
}

std::string reservation_text() {
  const CodeCacheUsage usage = code_cache_usage();
  return fmt::format("Reserved {}K @ {:016X}-{:016X}; the fixed stubs take {}K outside it", usage.capacity / kKiB,
                     address_of(usage.start), address_of(usage.start) + usage.capacity, usage.fixed_code / kKiB);
}

std::string eviction_text(const Evicted& event) {
  return fmt::format("Evicted {} {} bytes={}", level_text(event.level), method_text(event.method), event.bytes);
}

std::string sweep_text(const Swept& event) {
  return fmt::format("Swept {} methods {}K->{}K({}K) {:.3f}ms", event.bodies, (event.used + event.bytes) / kKiB,
                     event.used / kKiB, event.capacity / kKiB, millis(event.nanos));
}

}  // namespace hearth
