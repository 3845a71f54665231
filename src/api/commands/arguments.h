#pragma once

#include <optional>
#include <string>

#include "api/commands/command.h"

namespace hearth::commands {

// Fills in `values` from `line`: words that are NAME, NAME=VALUE or a value alone, with quotes around any spaces.
// Returns what is wrong with the line, or nothing.
[[nodiscard]] std::optional<std::string> parse_arguments(Arguments& arguments);

}  // namespace hearth::commands
