#include "report/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "report/findings.h"

namespace hearth::report {
namespace {

constexpr size_t kRows = 8;

// No text of the log may steer the terminal: C0 controls, and C1 ones as UTF-8 has them, are shown as escapes.
std::string inert(std::string_view text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte_at = [&](size_t at) { return at < text.size() ? static_cast<unsigned char>(text[at]) : 0; };
    const bool is_c1 = byte_at(i) == 0xc2 && byte_at(i + 1) >= 0x80 && byte_at(i + 1) < 0xa0;
    if (is_c1) ++i;
    if (is_c1 || byte_at(i) < ' ' || byte_at(i) == 0x7f) {
      result += fmt::format("\\x{:02x}", byte_at(i));
    } else {
      result += text[i];
    }
  }
  return result;
}

std::string level_table(const History& history) {
  const bool has_times = std::ranges::any_of(history.levels, [](const LevelTotals& each) { return each.micros != 0; });
  std::string text =
      fmt::format("\n{:<10} {:>13} {:>11}{}\n", "Level", "Compilations", "Code", has_times ? "    CPU time" : "");
  for (size_t level = 0; level < kLevelCount; ++level) {
    const LevelTotals& totals = history.levels[level];
    if (totals.compilations == 0) continue;
    text += fmt::format("{:<10} {:>13} {:>11}{}\n", kLevelNames[level], count_text(totals.compilations),
                        size_text(totals.bytes),
                        has_times ? fmt::format(" {:>8.1f} ms", static_cast<double>(totals.micros) / 1000) : "");
  }
  return text;
}

std::string section(std::string_view title, const std::string& rows) {
  return rows.empty() ? rows : fmt::format("\n{}\n{}", title, rows);
}

}  // namespace

std::string summary_of(const History& history) {
  std::string text = fmt::format(
      "Methods: {}   Failures: {}   Deoptimizations: {}   Longest queue: {}{}\n", count_text(history.methods.size()),
      count_text(history.failures), count_text(history.deoptimizations), count_text(history.longest_queue),
      history.millis ? fmt::format("   Time: {:.2f} s", static_cast<double>(*history.millis) / 1000) : "");
  text += level_table(history);
  text += fmt::format("\nCache size needed: -XX:ReservedCodeCacheSize={}\n{}\n", needed_cache_size(history),
                      cache_verdict(history));

  std::string rows;
  for (const Tally& package : bytes_by_package(history, kRows))
    rows += fmt::format("{:>10}  {}\n", size_text(package.amount),
                        package.name.empty() ? "(unnamed)" : inert(package.name));
  text += section("Code by package", std::exchange(rows, {}));

  for (const auto& [method, site] : worst_loops(history, kRows)) {
    rows += fmt::format("{:>10}  {}\n", fmt::format("{}/{}", method->invalidations, method->deoptimizations),
                        inert(history.name_of(*method)));
    if (site != nullptr)
      rows += fmt::format("{:12}{} at {}: {}\n", "", count_text(site->count), inert(site->place), inert(site->reason));
  }
  text += section("Worst deoptimization loops (code discarded/deoptimizations)", std::exchange(rows, {}));

  for (const Tally& reason : failures_by_reason(history, kRows))
    rows += fmt::format("{:>10}  {}\n", count_text(reason.amount), inert(reason.name));
  return text + section("Failed compilations", rows);
}

}  // namespace hearth::report
