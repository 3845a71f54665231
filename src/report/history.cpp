#include "report/history.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <numeric>

namespace hearth::report {
namespace {

using Kind = LogLine::Kind;

uint64_t hash_of(std::string_view text, uint64_t seed = 0) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

uint64_t sum(const std::array<uint64_t, kLevelCount>& bytes) {
  return std::accumulate(bytes.begin(), bytes.end(), uint64_t{0});
}

// With each run of blanks as one space, as a paste may or may not have left them.
std::string spaced(std::string_view words) {
  std::string text;
  for (size_t i = 0; i < words.size(); ++i) {
    const bool is_wide = words.substr(i).starts_with("\xc2\xa0");
    if (!is_wide && static_cast<unsigned char>(words[i]) > ' ') {
      text += words[i];
    } else if (!text.ends_with(' ')) {
      text += ' ';
    }
    i += is_wide ? 1 : 0;
  }
  return text;
}

// The line of an AOT load does not say the body's level.
bool may_be(const Code& code, Level level) {
  return code.bytes != 0 && (code.level == level || code.level == kAotLoad);
}

Moment merged(const Moment& first, Moment second) {
  if (sum(first.bytes) > sum(second.bytes)) second.bytes = first.bytes;
  second.longest_queue = std::max(first.longest_queue, second.longest_queue);
  second.evicted_bytes += first.evicted_bytes;
  return second;
}

}  // namespace

std::string History::name_of(const MethodHistory& method) const {
  return std::string(texts[method.package]).append(method.middle, method.middle_size).append(texts[method.descriptor]);
}

std::string_view History::keep(std::string_view text) {
  auto* copy = static_cast<char*>(names_.allocate(text.size()));
  std::ranges::copy(text, copy);
  return {copy, text.size()};
}

uint32_t History::share(std::string_view text) {
  const uint32_t number = text_numbers_.number_of(hash_of(text));
  if (number == texts.size()) texts.push_back(keep(text));
  return number;
}

uint32_t History::index_of(std::string_view name) {
  const uint32_t number = method_numbers_.number_of(hash_of(name));
  if (number != methods.size()) return number;
  const size_t descriptor = name.rfind('(');
  const size_t slash = name.rfind('/', std::min(name.find('.'), descriptor));
  const size_t package = slash != std::string_view::npos ? slash : 0;
  MethodHistory& method = methods.emplace_back();
  method.package = share(name.substr(0, package));
  method.middle = keep(name.substr(package, descriptor - package)).data();
  method.middle_size = descriptor - package;
  method.descriptor = share(name.substr(descriptor));
  residents_.emplace_back();
  return number;
}

Resident& History::resident_of(uint32_t method, uint64_t address) {
  Resident& latest = residents_[method];
  if (address == 0 || address == latest.address) return latest;
  if (latest.address != 0) {
    const auto key = [&](uint64_t of) { return XXH3_64bits_withSeed(&of, sizeof of, method); };
    other_residents_[key(latest.address)] = latest;
    const auto found = other_residents_.find(key(address));
    latest = found != other_residents_.end() ? found->second : Resident();
  }
  latest.address = address;
  return latest;
}

void History::remove(Code& code) {
  (code.is_evicted ? absent_bytes_ : live_bytes_[code.level]) -= code.bytes;
  code = {};
}

void History::add_body(const LogLine& line) {
  const uint32_t index = index_of(line.method);
  MethodHistory& method = methods[index];
  Resident& resident = resident_of(index, line.method_address);
  Code& code = line.loop_entry ? resident.loops : resident.entry;
  returns += code.is_evicted ? 1 : 0;
  // A log without deoptimizations still marks what was compiled again for having become invalid.
  const bool is_counted = !line.loop_entry && std::exchange(resident.was_discarded, false);
  if (line.follows_invalidation && !is_counted && !code.is_evicted && code.bytes != 0 && line.level <= code.level)
    ++method.invalidations;

  const bool is_another_loop =
      line.loop_entry && std::exchange(resident.last_loop_entry, *line.loop_entry) != *line.loop_entry;
  const uint64_t kept = is_another_loop && !code.is_evicted ? code.bytes : 0;
  remove(code);
  code = {static_cast<uint32_t>(std::min<uint64_t>(kept + line.bytes, Code::kMostBytes)), line.level};
  live_bytes_[line.level] += code.bytes;

  ++method.compilations;
  method.bytes = line.bytes;
  method.level = line.level;
  method.micros += line.micros;
  LevelTotals& totals = levels[line.level];
  totals = {totals.compilations + 1, totals.bytes + line.bytes, totals.micros + line.micros};
}

void History::add_failure(const LogLine& line) {
  MethodHistory& method = methods[index_of(line.method)];
  ++method.failures;
  method.micros += line.micros;
  ++failures;
  const std::string reason = line.reason.empty() ? "no reason given" : spaced(line.reason);
  ++failure_reasons[reason];
  if (reason == "no room in the code cache" || reason == "compilationCodeMemoryExhausted") ++refusals;
}

void History::add_eviction(const LogLine& line) {
  const uint32_t index = index_of(line.method);
  ++methods[index].evictions;
  ++evictions;
  evicted_bytes += line.bytes;
  Resident& resident = resident_of(index, line.method_address);
  const auto is_it = [&](const Code& code) { return !code.is_evicted && may_be(code, line.level); };
  const bool is_loop = is_it(resident.loops) && (!is_it(resident.entry) || resident.entry.bytes != line.bytes);
  if (Code& code = is_loop ? resident.loops : resident.entry; is_it(code)) {
    live_bytes_[code.level] -= code.bytes;
    absent_bytes_ += code.bytes;
    code.is_evicted = true;
  }
}

void History::add_discard(const LogLine& line) {
  const uint32_t index = index_of(line.method);
  Resident& resident = resident_of(index, line.method_address);
  remove(may_be(resident.entry, line.level) ? resident.entry : resident.loops);
  resident.was_discarded = true;
  methods[index].invalidations += line.is_unloading ? 0 : 1;
}

void History::add_deoptimization(const LogLine& line) {
  const uint32_t index = index_of(line.method);
  ++methods[index].deoptimizations;
  ++deoptimizations;
  if (line.discards_code) {
    ++methods[index].invalidations;
    Resident& resident = resident_of(index, line.method_address);
    // The line does not say which body it was. One for a loop seldom outlasts the method's own.
    remove(resident.loops.bytes != 0 ? resident.loops : resident.entry);
    resident.was_discarded = true;
  }
  const uint64_t key = hash_of(line.reason, hash_of(line.site, uint64_t{index} << 32 ^ line.bci));
  const uint32_t number = site_numbers_.number_of(key);
  if (number == sites.size()) {
    const std::string where =
        line.source_line ? fmt::format("line {}", *line.source_line) : fmt::format("bci {}", line.bci);
    sites.push_back(
        {index, line.site == line.method ? where : fmt::format("{} of {}", where, line.site), spaced(line.reason)});
  }
  ++sites[number].count;
}

void History::add_to_timeline(const LogLine& line) {
  Moment now{++events_, millis.value_or(0), live_bytes_, line.queue_length.value_or(0),
             line.kind == Kind::kEvicted ? line.bytes : 0};
  const uint64_t counted = sum(live_bytes_);
  if (line.kind == Kind::kSwept)
    vanished_bytes_ = counted - std::min(counted, line.bytes + kKiB);  // It is rounded down.
  const uint64_t used = std::min(counted - std::min(counted, vanished_bytes_), capacity.value_or(UINT64_MAX));
  if (used != counted) {
    const double share = static_cast<double>(used) / static_cast<double>(counted);
    for (uint64_t& bytes : now.bytes) bytes = static_cast<uint64_t>(static_cast<double>(bytes) * share);
  }
  peak_bytes = std::max(peak_bytes, used);
  peak_demand = std::max(peak_demand, used + absent_bytes_);
  longest_queue = std::max(longest_queue, now.longest_queue);

  if ((events_ - 1) % events_per_moment_ != 0) {
    timeline.back() = merged(timeline.back(), now);
    return;
  }
  if (timeline.size() == kMostMoments) {
    for (size_t i = 0; i < kMostMoments / 2; ++i) timeline[i] = merged(timeline[2 * i], timeline[2 * i + 1]);
    timeline.resize(kMostMoments / 2);
    events_per_moment_ *= 2;
  }
  timeline.push_back(now);
}

// A batch is parsed first, so that the misses of its look-ups overlap.
void History::add(std::span<const std::string_view> log_lines) {
  constexpr size_t kBatch = 32;
  std::vector<LogLine> batch;
  for (const std::string_view& text : log_lines) {
    if (const std::optional<LogLine> line = parse_line(text)) {
      method_numbers_.expect(hash_of(line->method));
      batch.push_back(*line);
    } else {
      stray_lines += text.find_first_not_of(" \t\r") != std::string_view::npos ? 1 : 0;
    }
    if (batch.size() < kBatch && &text != &log_lines.back()) continue;
    for (const LogLine& line : batch) add_line(line);
    batch.clear();
  }
}

void History::add_line(const LogLine& line) {
  ++lines;
  // Threads may log a little out of order.
  if (line.millis) millis = std::max(millis.value_or(0), *line.millis);
  switch (line.kind) {
    case Kind::kCompiled:
      if (!std::exchange(has_compilation_lines_, true)) forget_bodies();
      add_body(line);
      break;
    case Kind::kInstalled:
      if (has_compilation_lines_) return;
      add_body(line);
      break;
    case Kind::kFailed: add_failure(line); break;
    case Kind::kEvicted: add_eviction(line); break;
    case Kind::kDiscarded: add_discard(line); break;
    case Kind::kDeoptimized: add_deoptimization(line); break;
    case Kind::kSwept: break;
    case Kind::kReserved: capacity = line.bytes; return;
    case Kind::kOther: return;
  }
  add_to_timeline(line);
}

// A log with both kinds of line tells of each body twice, the code cache first.
void History::forget_bodies() {
  for (MethodHistory& method : methods) method.compilations = 0;
  std::ranges::fill(residents_, Resident());
  other_residents_.clear();
  levels = {};
  live_bytes_ = {};
  absent_bytes_ = 0;
}

}  // namespace hearth::report
