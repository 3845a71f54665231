#include "codecache/accounts.h"

#include <algorithm>
#include <atomic>

#include "base/bits.h"
#include "base/os.h"

namespace hearth {
namespace {

constexpr int kAccountCount = raw(CodeAccount::kSideTables) + 1;
constexpr char kNames[kAccountCount][36] = {
    "CodeHeap 'non-nmethods'",          "CodeCache",  "CodeHeap 'profiled nmethods'",
    "CodeHeap 'non-profiled nmethods'", "Fixed Code", "Side Tables"};

// A segment borrows from the other once less than this share of it is free.
constexpr size_t kHeadroomShare = 8;

constinit std::atomic<size_t> peaks[kAccountCount][raw(PeakReader::kThreshold) + 1];

size_t profiled_segment_size(const CodeCacheUsage& usage, size_t asked) {
  const size_t free = usage.capacity - usage.used;
  const auto least_size = [&](CodeAccount segment) {
    const size_t used = used_by(segment, usage);
    return used + std::min(std::max(used / (kHeadroomShare - 1), kPageSize), free / 2);
  };
  return std::clamp(asked, least_size(CodeAccount::kProfiled), usage.capacity - least_size(CodeAccount::kNonProfiled));
}

}  // namespace

std::string_view name_of(CodeAccount account) { return kNames[raw(account)]; }

size_t used_by(CodeAccount account, const CodeCacheUsage& usage) {
  switch (account) {
    case CodeAccount::kNonMethod: return usage.non_method;
    case CodeAccount::kBudget: return usage.used;
    case CodeAccount::kProfiled: return usage.profiled;
    case CodeAccount::kNonProfiled: return usage.used - usage.profiled - usage.non_method;
    case CodeAccount::kFixedCode: return usage.fixed_code;
    case CodeAccount::kSideTables: break;
  }
  return usage.side_tables;
}

size_t size_of(CodeAccount account, const CodeCacheUsage& usage, size_t profiled_size) {
  switch (account) {
    case CodeAccount::kBudget: return usage.capacity;
    case CodeAccount::kProfiled: return profiled_segment_size(usage, profiled_size);
    case CodeAccount::kNonProfiled: return usage.capacity - profiled_segment_size(usage, profiled_size);
    case CodeAccount::kNonMethod:
    case CodeAccount::kFixedCode: return kFixedCodeCapacity;
    case CodeAccount::kSideTables: break;
  }
  return SIZE_MAX;
}

void note_peaks(const CodeCacheUsage& usage) {
  for (int account = 0; account < kAccountCount; ++account) {
    const size_t used = used_by(static_cast<CodeAccount>(account), usage);
    for (std::atomic<size_t>& peak : peaks[account]) {
      if (used > peak.load(std::memory_order_relaxed)) peak.store(used, std::memory_order_relaxed);
    }
  }
}

size_t peak_of(CodeAccount account, PeakReader reader) {
  const size_t used = used_by(account, code_cache_usage());
  return std::max(used, peaks[raw(account)][raw(reader)].load());
}

size_t reset_peak(CodeAccount account, PeakReader reader) {
  const size_t used = used_by(account, code_cache_usage());
  return std::max(used, peaks[raw(account)][raw(reader)].exchange(used));
}

}  // namespace hearth
