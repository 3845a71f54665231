// HotSpot's compiler directives (JEP 165): JSON in which keys need no quotes, with comments and trailing commas.
//   [{match: "a/B.*", inline: ["+a/C.f", "-*.*"], c2: {Exclude: true}, BackgroundCompilation: false}]
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/compile_commands.h"

namespace hearth {

// What a directive calls c1 and c2.
enum class Compiler : uint8_t { kCold, kOptimizer };

struct Directive {
  struct Settings {
    // Whether the directive counts for this compiler: it does if it says anything to it, other than Enable: false.
    bool is_enabled() const { return enables.value_or(!inlining.empty() || excludes || !options.empty()); }

    std::optional<bool> enables;
    std::optional<bool> excludes;
    std::vector<CompileCommand> inlining;                      // The first that matches a callee decides.
    std::vector<std::pair<std::string, std::string>> options;  // Those of method_options.h, as written.
  };

  std::vector<MethodPattern> methods;
  std::array<Settings, 2> by_compiler;
};

struct ParsedDirectives {
  std::vector<Directive> directives;   // None if there is a problem.
  std::optional<std::string> problem;  // "line 2, column 7: ..."
  std::vector<std::string> warnings;   // Likewise, of options that have no effect.
};
ParsedDirectives parse_directives(std::string_view text);
// Its messages begin with the path.
ParsedDirectives read_directives(const std::string& path);

// For jcmd Compiler.directives_print.
std::string describe(const Directive& directive);

}  // namespace hearth
