#include "report/log_line.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "base/bits.h"
#include "base/text.h"

namespace hearth::report {
namespace {

using Kind = LogLine::Kind;
constexpr size_t kNowhere = std::string_view::npos;
constexpr uint64_t kLargestCache = 1024 * kGiB;  // Keeps sums far from overflow.
constexpr uint64_t kLargestBody = 64 * kMiB;

// A web page's no-break space is one too.
size_t blank_at(std::string_view text, size_t at) {
  const auto c = static_cast<unsigned char>(text[at]);
  return c <= ' ' ? 1 : c == 0xc2 && text.substr(at + 1).starts_with('\xa0') ? 2 : 0;
}

void skip_blanks(std::string_view& text) {
  while (const size_t width = text.empty() ? 0 : blank_at(text, 0)) text.remove_prefix(width);
}

// Eight bytes at a time, past all that are plain ASCII above the space. Most of the program's time goes here.
size_t first_possible_blank(std::string_view text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  size_t at = 0;
  for (uint64_t bytes = 0; at + sizeof bytes <= text.size(); at += sizeof bytes) {
    std::memcpy(&bytes, text.data() + at, sizeof bytes);
    const uint64_t marks = ((bytes - kOnes * '!') | bytes) & (kOnes * 0x80);
    if (marks != 0) return at + std::countr_zero(marks) / 8;
  }
  return at;
}

std::string_view take_word(std::string_view& text) {
  skip_blanks(text);
  size_t end = first_possible_blank(text);
  while (end < text.size() && blank_at(text, end) == 0) ++end;
  const std::string_view word = text.substr(0, end);
  text.remove_prefix(end);
  return word;
}

template <int kBase = 10>
std::optional<uint64_t> take_number(std::string_view& text) {
  if (kBase == 16) consume_prefix(text, "0x");
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, kBase);
  text.remove_prefix(end - text.begin());
  return error == std::errc() ? std::optional(value) : std::nullopt;
}

// OpenJ9 pads some values: "t=    12".
std::optional<uint64_t> take_value(std::string_view attached, std::string_view& rest) {
  if (!attached.empty()) return take_number(attached);
  skip_blanks(rest);
  return take_number(rest);
}

// "(warm)", "(profiled very-hot)", "(AOT warm)" or "(AOT load)".
std::optional<Level> take_level(std::string_view& text) {
  std::string_view rest = text;
  std::string_view word = take_word(rest);
  if (!consume_prefix(word, "(")) return std::nullopt;
  for (int words = 1; !word.ends_with(')'); ++words) {
    if (words == 3) return std::nullopt;
    word = take_word(rest);
  }
  word.remove_suffix(1);
  const auto* found = std::ranges::find(kLevelNames, word == "load" ? kLevelNames[kAotLoad] : word);
  if (found == std::end(kLevelNames)) return std::nullopt;
  text = rest;
  return static_cast<Level>(found - kLevelNames);
}

// A name may hold blanks and parentheses, so a method ends with the first word that ends like a descriptor.
std::string_view take_method(std::string_view& text) {
  skip_blanks(text);
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view word = take_word(rest);
    const size_t close = word.rfind(')');
    if (close == kNowhere || word.rfind('(', close) == kNowhere) continue;
    const std::string_view result = word.substr(std::min(word.find_first_not_of('[', close + 1), word.size()));
    if (result.size() == 1 ? std::string_view("BCDFIJSZV").find(result[0]) != kNowhere
                           : result.starts_with('L') && result.ends_with(';')) {
      const std::string_view method(text.begin(), word.end());
      text = rest;
      return method.find('.') != kNowhere ? method : std::string_view();
    }
  }
  return {};
}

// Passes over a word that is no field that matters here.
void read_field(std::string_view word, std::string_view& rest, LogLine& line) {
  if (consume_prefix(word, "t=")) {
    line.millis = take_value(word, rest);
  } else if (consume_prefix(word, "Q_SZ=")) {
    line.queue_length = take_value(word, rest);
  } else if (consume_prefix(word, "j9m=")) {
    line.method_address = take_number<16>(word).value_or(0);
  } else if (consume_prefix(word, "time=")) {
    line.micros = std::min<uint64_t>(take_value(word, rest).value_or(0), UINT32_MAX);
  } else if (consume_prefix(word, "bytes=")) {
    line.bytes = std::min(take_value(word, rest).value_or(0), kLargestBody);
  } else if (consume_prefix(word, "bci=")) {
    line.bci = take_value(word, rest).value_or(0);
  } else if (consume_prefix(word, "line=")) {
    line.source_line = take_value(word, rest);
  } else if (consume_prefix(word, "DLT@")) {
    line.loop_entry = take_number(word);
  } else if (word == "I") {
    line.follows_invalidation = true;
  }
}

void read_fields(std::string_view text, LogLine& line) {
  while (!text.empty()) {
    const std::string_view word = take_word(text);
    read_field(word, text, line);
  }
}

// "START-END", and in OpenJ9 perhaps "/START-END" for the part that seldom runs.
std::optional<uint64_t> size_of_ranges(std::string_view text) {
  uint64_t size = 0;
  do {
    const std::optional<uint64_t> start = take_number<16>(text);
    const std::optional<uint64_t> end = consume_prefix(text, "-") ? take_number<16>(text) : std::nullopt;
    if (!start || !end || *end < *start || *end - *start > kLargestBody - size) return std::nullopt;
    size += *end - *start;
  } while (consume_prefix(text, "/"));
  return size;
}

// What follows the level.
bool read_compilation(std::string_view text, LogLine& line) {
  constexpr uint64_t kBlockHeader = 8;  // The code cache puts this before a body, and aligns the whole.
  constexpr uint64_t kGranule = 16;
  line.method = take_method(text);
  const std::optional<uint64_t> size = take_word(text) == "@" ? size_of_ranges(take_word(text)) : std::nullopt;
  if (line.method.empty() || !size) return false;
  line.kind = Kind::kCompiled;
  line.bytes = align_up(*size + kBlockHeader, kGranule);
  read_fields(text, line);
  return true;
}

// The reason is the first run of plain words after the time, or with no time after the method.
bool read_failure(std::string_view text, LogLine& line) {
  line.method = take_method(text);
  line.kind = Kind::kFailed;
  for (bool is_complete = false; !text.empty();) {
    const std::string_view word = take_word(text);
    if (word.find('=') != kNowhere) {
      read_field(word, text, line);
      if (word.starts_with("time=")) line.reason = {};
      is_complete = !line.reason.empty();
    } else if (!is_complete && !word.empty()) {
      line.reason = {line.reason.empty() ? word.begin() : line.reason.begin(), word.end()};
    }
  }
  return !line.method.empty();
}

// "METHOD at METHOD bci=N line=N code=kept: REASON"
bool read_deoptimization(std::string_view text, LogLine& line) {
  line.method = take_method(text);
  while (!text.empty()) {
    const std::string_view word = take_word(text);
    if (word == "at") line.site = take_method(text);
    read_field(word, text, line);
    if (!word.starts_with("code=")) continue;
    line.kind = Kind::kDeoptimized;
    line.discards_code = word.starts_with("code=discarded");
    for (std::string_view next; !(next = take_word(text)).empty();)
      line.reason = {line.reason.empty() ? next.begin() : line.reason.begin(), next.end()};
  }
  return line.kind == Kind::kDeoptimized && !line.method.empty();
}

bool read_body_note(Kind kind, std::string_view text, LogLine& line) {
  const std::optional<Level> level = take_level(text);
  line.kind = kind;
  line.level = level.value_or(0);
  line.method = take_method(text);
  line.is_unloading = text.find("unloaded") != kNowhere;
  read_fields(text, line);
  return level && !line.method.empty();
}

bool read_kibibytes(Kind kind, std::string_view text, LogLine& line) {
  skip_blanks(text);
  const std::optional<uint64_t> size = take_number(text);
  line.kind = size && text.starts_with('K') ? kind : Kind::kOther;
  line.bytes = std::min(size.value_or(0), kLargestCache / kKiB) * kKiB;
  read_fields(text, line);
  return true;
}

// What follows "#TOPIC:".
bool read_note(std::string_view text, LogLine& line) {
  std::string_view word = take_word(text);
  if (word.starts_with("t=")) {
    read_field(word, text, line);
    word = take_word(text);
  }
  if (word == "Deoptimized") return read_deoptimization(text, line);
  if (word == "Evicted") return read_body_note(Kind::kEvicted, text, line);
  if (word == "Discarded") return read_body_note(Kind::kDiscarded, text, line);
  if (word == "Installed") return read_body_note(Kind::kInstalled, text, line);
  if (word == "Reserved") return read_kibibytes(Kind::kReserved, text, line);
  if (word == "Swept") return read_kibibytes(Kind::kSwept, cut(text, '>').second, line);
  return true;
}

bool is_topic(std::string_view word) {
  const size_t mark = word.rfind('#');
  return word.ends_with(':') && mark != kNowhere && word[mark + 1] >= 'A' && word[mark + 1] <= 'Z';
}

}  // namespace

std::optional<LogLine> parse_line(std::string_view text) {
  LogLine line;
  const auto line_if = [&](bool is_valid) { return is_valid ? std::optional(line) : std::nullopt; };
  for (bool is_failure = false; !text.empty();) {
    if (const std::optional<Level> level = take_level(text)) {
      line.level = *level;
      if (is_failure) break;
      if (std::string_view rest = text; take_word(rest) != "Compiling") return line_if(read_compilation(text, line));
      read_fields(text, line);
      return line;
    }
    if (is_failure) break;  // Older OpenJ9 releases give no level.
    const std::string_view word = take_word(text);
    if (is_topic(word)) return line_if(read_note(text, line));
    // A program's own output may run into the line, but may also end with this mark.
    std::string_view rest = text;
    is_failure = word.ends_with('!') && (take_level(rest) || (word.size() == 1 || word == "\xef\xbb\xbf!"));
  }
  return line_if(read_failure(text, line));
}

}  // namespace hearth::report
