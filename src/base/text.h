#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hearth {

// Removes `prefix` from the front of `text`, if it is there.
inline bool consume_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// What precedes and what follows the first `separator`; without one, all of the text and nothing.
inline std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

// Without the spaces, tabs and line ends at either end.
std::string_view trim(std::string_view text);

// A text file's contents, which an editor may have begun with one.
inline std::string_view without_byte_order_mark(std::string_view text) {
  consume_prefix(text, "\xEF\xBB\xBF");
  return text;
}

// Of ASCII letters only.
std::string lower_case(std::string_view text);

// A class file may put any character in a name. Control characters become \xNN, so a name cannot forge a log line.
std::string printable(std::string_view text);

// The non-empty pieces between separators.
std::vector<std::string_view> split(std::string_view text, char separator);

// A decimal or 0x-prefixed integer with an optional k, m, g or t; nothing if malformed or out of range.
std::optional<int64_t> parse_scaled_integer(std::string_view text);

// A byte count in the largest of those units that divides it, such as "64k".
std::string format_scaled_integer(int64_t value);

// The candidate that `word` is most likely a misspelling of; empty if none is close.
std::string_view nearest_word(std::string_view word, const std::vector<std::string_view>& candidates);

}  // namespace hearth
