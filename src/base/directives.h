// HotSpot's compiler directives (JEP 165): JSON in which keys need no quotes, with // comments and trailing commas.
//   [{match: "a/B.*", inline: ["+a/C.f", "-*.*"], c2: {Exclude: true}, BackgroundCompilation: false}]
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/compile_commands.h"

namespace hearth {

// What is given for c1 or c2 counts for every level. Options that only tune HotSpot are passed over.
struct Directive {
  std::vector<MethodPattern> methods;
  std::vector<CompileCommand> inlining;  // The first that matches a callee decides.
  std::optional<bool> excludes;
  std::optional<bool> in_background;
};

// Adds to `directives`. Returns what is wrong with the text, or nothing.
[[nodiscard]] std::optional<std::string> parse_directives(std::string_view text, std::vector<Directive>& directives);

}  // namespace hearth
