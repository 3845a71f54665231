#include "report/findings.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/bits.h"

namespace hearth::report {
namespace {

// Keeps the `count` items of the greatest rank that it is given; of equals, the earliest.
template <class T>
class Greatest {
 public:
  explicit Greatest(size_t count) : count_(count) {}

  void add(uint64_t rank, const T& item) {
    entries_.push_back({rank, added_++, item});
    if (entries_.size() > 2 * count_) cut_down();
  }

  std::vector<T> sorted() {
    cut_down();
    std::sort(entries_.begin(), entries_.end());
    std::vector<T> items;
    items.reserve(entries_.size());
    for (const Entry& entry : entries_) items.push_back(entry.item);
    return items;
  }

 private:
  struct Entry {
    uint64_t rank;
    size_t order;
    T item;

    bool operator<(const Entry& other) const { return rank != other.rank ? rank > other.rank : order < other.order; }
  };

  void cut_down() {
    const auto end = entries_.begin() + std::min(count_, entries_.size());
    std::nth_element(entries_.begin(), end, entries_.end());
    entries_.erase(end, entries_.end());
  }

  size_t count_;
  size_t added_ = 0;
  std::vector<Entry> entries_;
};

uint64_t rank_by(uint32_t first, uint32_t second) { return uint64_t{first} << 32 | second; }

}  // namespace

std::vector<Tally> bytes_by_package(const History& history, size_t count) {
  std::vector<uint64_t> bytes(history.texts.size());
  for (const MethodHistory& method : history.methods) bytes[method.package] += method.bytes;
  Greatest<Tally> packages(count);
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] != 0) packages.add(bytes[i], {history.texts[i], bytes[i]});
  }
  return packages.sorted();
}

std::vector<Tally> failures_by_reason(const History& history, size_t count) {
  Greatest<Tally> reasons(count);
  for (const auto& [reason, failures] : history.failure_reasons) reasons.add(failures, {reason, failures});
  return reasons.sorted();
}

std::vector<DeoptimizationLoop> worst_loops(const History& history, size_t count) {
  Greatest<DeoptimizationLoop> worst(count);
  for (const MethodHistory& method : history.methods) {
    if (method.invalidations > 1 || method.deoptimizations > 1)
      worst.add(rank_by(method.invalidations, method.deoptimizations), {&method, nullptr});
  }
  std::vector<DeoptimizationLoop> loops = worst.sorted();
  for (const DeoptimizationSite& site : history.sites) {
    const auto loop = std::ranges::find(loops, &history.methods[site.method], &DeoptimizationLoop::method);
    if (loop != loops.end() && (loop->site == nullptr || loop->site->count < site.count)) loop->site = &site;
  }
  return loops;
}

std::vector<const MethodHistory*> notable_methods(const History& history, size_t count) {
  Greatest<const MethodHistory*> methods(count);
  for (const MethodHistory& each : history.methods)
    methods.add(rank_by(each.compilations + each.failures, each.bytes), &each);
  return methods.sorted();
}

// A quarter more leaves room for replaced code, which stays until the next sweep.
std::string needed_cache_size(const History& history) {
  constexpr uint64_t kLeastCache = 64 * kKiB;
  const uint64_t bytes = align_up(std::max(history.peak_demand + history.peak_demand / 4, kLeastCache), kLeastCache);
  return bytes < 4 * kMiB ? fmt::format("{}k", bytes / kKiB) : fmt::format("{}m", align_up(bytes, kMiB) / kMiB);
}

std::string cache_verdict(const History& history) {
  std::string text = fmt::format("Live code peaked at {}{}.", size_text(history.peak_bytes),
                                 history.capacity ? " of " + size_text(*history.capacity) : "");
  if (history.evictions != 0) {
    text +=
        fmt::format(" Evictions: {} ({}), of which {} had to be compiled again; without them it would have been {}.",
                    count_text(history.evictions), size_text(history.evicted_bytes), count_text(history.returns),
                    size_text(history.peak_demand));
  }
  if (!history.capacity && history.evictions == 0)
    text += " That counts any evicted or unloaded code, of which only the topic codecache tells.";
  if (history.refusals != 0) text += fmt::format(" Compilations that found no room: {}.", count_text(history.refusals));
  // A full cache also keeps methods from being compiled at all, which no line tells.
  if (history.evictions != 0 || history.refusals != 0) text += " The cache was full, so the size is a lower bound.";
  return text;
}

std::string count_text(uint64_t count) {
  return count < 1000 ? std::to_string(count) : fmt::format("{},{:03}", count_text(count / 1000), count % 1000);
}

std::string size_text(uint64_t bytes) {
  if (bytes < kKiB) return fmt::format("{} B", bytes);
  const uint64_t unit = bytes < kMiB ? kKiB : kMiB;
  return fmt::format("{:.1f} {}", static_cast<double>(bytes) / static_cast<double>(unit), unit == kKiB ? "KB" : "MB");
}

}  // namespace hearth::report
