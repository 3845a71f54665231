#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hearth {

// Splits JAVA_TOOL_OPTIONS or an options file at white space. Single or double quotes keep a word together and are
// dropped; a # that starts a word begins a comment. Returns nothing if a quote is left open.
std::optional<std::vector<std::string>> split_option_words(std::string_view text);

}  // namespace hearth
