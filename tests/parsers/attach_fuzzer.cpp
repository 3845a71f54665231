// An attach request, and its first argument as that of a diagnostic command.
#include "api/attach/request_format.h"
#include "api/commands/arguments.h"
#include "parsers/fuzzer.h"

namespace hearth {

void check_input(std::string_view input) {
  using commands::Parameter;
  static const commands::Command kCommand{
      .name = "dump",
      .description = "",
      .parameters = {{"-all", "", Parameter::Type::kBoolean},
                     {"-gz", "", Parameter::Type::kInteger, Parameter::Kind::kOption, "3"},
                     {"filename", "", Parameter::Type::kString, Parameter::Kind::kMandatory},
                     {"more", "", Parameter::Type::kString, Parameter::Kind::kOptional}}};
  const attach::Request request = attach::parse_request(input);
  if (!request.problem.empty()) return;
  commands::Arguments arguments{&kCommand, commands::Source::kAttach, request.arguments[0], {}};
  if (parse_arguments(arguments)) return;
  HEARTH_CHECK(arguments.find("filename").has_value());
  static_cast<void>(arguments.integer("-gz"));
}

}  // namespace hearth
