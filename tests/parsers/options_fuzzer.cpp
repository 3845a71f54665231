// The input's first line is a command line, and the rest a file named "input" that it may refer to.
#include <algorithm>
#include <vector>

#include "base/check.h"
#include "base/files.h"
#include "base/option_parser.h"
#include "base/text.h"
#include "parsers/fuzzer.h"

namespace hearth {

void check_input(std::string_view input) {
  // No path can lead out of the scratch directory.
  std::string text(input);
  std::ranges::replace(text, '/', '.');
  const auto [line, file] = cut(text, '\n');
  HEARTH_CHECK(write_file("input", file));
  const std::vector<std::string_view> views = split(line, ' ');
  std::vector<std::string> words(views.begin(), views.end());
  std::vector<JavaVMOption> list;
  list.reserve(words.size());
  for (std::string& word : words) list.push_back({word.data(), nullptr});
  Options options;
  std::string messages;
  const bool is_accepted =
      parse_options({JNI_VERSION_1_2, static_cast<jint>(list.size()), list.data(), JNI_FALSE}, options, messages);
  HEARTH_CHECK(is_accepted || !messages.empty());
}

}  // namespace hearth
