// Compiler directives and compile commands.
#include "base/check.h"
#include "base/directives.h"
#include "parsers/fuzzer.h"

namespace hearth {

void check_input(std::string_view input) {
  const ParsedDirectives parsed = parse_directives(input);
  HEARTH_CHECK(!parsed.problem || (parsed.directives.empty() && parsed.problem->starts_with("line ")));
  for (const Directive& directive : parsed.directives) HEARTH_CHECK(!describe(directive).empty());
  std::vector<CompileCommand> commands;
  static_cast<void>(parse_compile_command(input, commands));
  parse_compile_only(input, commands);
}

}  // namespace hearth
