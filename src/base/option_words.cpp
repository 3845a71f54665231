#include "base/option_words.h"

#include "base/text.h"

namespace hearth {

std::optional<std::vector<std::string>> split_option_words(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\f\v";
  consume_prefix(text, "\xEF\xBB\xBF");  // UTF-8's byte order mark.
  std::vector<std::string> words;
  for (size_t at = 0; (at = text.find_first_not_of(kSpace, at)) != std::string_view::npos;) {
    if (text[at] == '#') {
      at = text.find('\n', at);
      continue;
    }
    std::string& word = words.emplace_back();
    for (; at < text.size() && !kSpace.contains(text[at]); ++at) {
      if (text[at] != '"' && text[at] != '\'') {
        word += text[at];
        continue;
      }
      size_t close = text.find(text[at], at + 1);
      if (close == std::string_view::npos) return std::nullopt;
      word += text.substr(at + 1, close - at - 1);
      at = close;
    }
  }
  return words;
}

}  // namespace hearth
