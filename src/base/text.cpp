#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>

namespace hearth {
namespace {

constexpr std::string_view kScales = "kmgt";

char lower(char c) { return static_cast<char>(std::tolower(static_cast<unsigned char>(c))); }

// Levenshtein's distance, ignoring case.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      size_t replaced = diagonal + (lower(c) == lower(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::string printable(std::string_view text) {
  std::string result;
  for (char c : text) {
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') {
      result += fmt::format("\\x{:02x}", static_cast<int>(c));
    } else {
      result += c;
    }
  }
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    auto [piece, rest] = cut(text, separator);
    if (!piece.empty()) pieces.push_back(piece);
    text = rest;
  }
  return pieces;
}

std::optional<int64_t> parse_scaled_integer(std::string_view text) {
  int base = consume_prefix(text, "0x") || consume_prefix(text, "0X") ? 16 : 10;
  const char* end = text.data() + text.size();
  int64_t value = 0;
  auto [suffix, error] = std::from_chars(text.data(), end, value, base);
  if (error != std::errc()) return std::nullopt;
  if (suffix == end) return value;
  size_t scale = kScales.find(lower(*suffix));
  if (suffix + 1 != end || scale == std::string_view::npos) return std::nullopt;
  if (__builtin_mul_overflow(value, int64_t{1024} << (10 * scale), &value)) return std::nullopt;
  return value;
}

std::string format_scaled_integer(int64_t value) {
  size_t scale = 0;
  for (; value != 0 && value % 1024 == 0 && scale < kScales.size(); ++scale) value /= 1024;
  return std::to_string(value).append(scale == 0 ? "" : kScales.substr(scale - 1, 1));
}

std::string_view nearest_word(std::string_view word, const std::vector<std::string_view>& candidates) {
  std::string_view nearest;
  size_t bound = word.size() / 3 + 1;
  for (std::string_view candidate : candidates) {
    if (word.size() >= candidate.size() + bound) continue;
    if (size_t distance = edit_distance(word, candidate); distance < bound) {
      nearest = candidate;
      bound = distance;
    }
  }
  return nearest;
}

}  // namespace hearth
