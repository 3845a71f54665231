// VM.log: -Xlog for a running VM.
#include "api/commands/command.h"
#include "base/text.h"
#include "observe/log_outputs.h"
#include "runtime/exceptions.h"

namespace hearth::commands {
namespace {

Result<std::string> log(Mutator& m, const Arguments& arguments) {
  const bool disables = arguments.is_set("disable");
  if (!disables && !arguments.find("what") && !arguments.find("output")) return describe_logs();
  std::string_view output = arguments.find("output").value_or("");
  consume_prefix(output, "file=");
  const std::string text = fmt::format("{}:\"{}\":{}:{}", arguments.text("what"), output, arguments.text("decorators"),
                                       arguments.text("output_options"));
  if (const std::optional<std::string> problem = configure_logs(disables ? "disable" : text))
    return raise(m, Known::kIllegalArgumentException, "{}", *problem);
  return std::string();
}

}  // namespace

void add_log_command(CommandTable& table) {
  table.push_back({.name = "VM.log",
                   .description = "List or change what -Xlog writes.",
                   .access = Command::Access::kControl,
                   .parameters = {{"what", "Selections, such as gc or jfr+event=debug"},
                                  {"output", "stdout, stderr or a file"},
                                  {"decorators", "For a new output"},
                                  {"output_options", "filecount and filesize, for a new output"},
                                  {"disable", "Turn all logging off", Parameter::Type::kBoolean},
                                  {"list", "List the outputs and their selections", Parameter::Type::kBoolean}},
                   .run = log});
}

}  // namespace hearth::commands
