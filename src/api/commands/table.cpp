// The table itself, `help`, and running a line.
#include <algorithm>

#include "api/commands/arguments.h"
#include "api/commands/command.h"
#include "base/text.h"
#include "runtime/exceptions.h"

namespace hearth::commands {
namespace {

Raised refuse_unknown(Mutator& m, std::string_view name, Source source) {
  std::vector<std::string_view> names;
  for (const Command* command : commands_for(source)) names.emplace_back(command->name);
  const std::string_view nearest = nearest_word(name, names);
  return raise(m, Known::kIllegalArgumentException, "Unknown diagnostic command '{}'. {}", name,
               nearest.empty() ? "'help' lists the commands." : fmt::format("Did you mean '{}'?", nearest));
}

// In HotSpot's layout, which consoles parse.
std::string help_for(const Command& command) {
  std::string syntax;
  std::string arguments;
  std::string options;
  for (const Parameter& parameter : command.parameters) {
    const bool is_option = parameter.kind == Parameter::Kind::kOption;
    const bool is_mandatory = parameter.kind == Parameter::Kind::kMandatory;
    if (!is_option)
      syntax += is_mandatory ? fmt::format(" <{}>", parameter.name) : fmt::format(" [<{}>]", parameter.name);
    (is_option ? options : arguments) +=
        fmt::format("\t{} : {}{} ({}, {})\n", parameter.name, is_mandatory ? "" : "[optional] ", parameter.description,
                    name_of(parameter.type), parameter.fallback != nullptr ? parameter.fallback : "no default value");
  }
  std::string text = fmt::format("{0}\n{1}\n\nImpact: {2}\n\nSyntax : {0}{3}{4}\n", command.name, command.description,
                                 command.impact, options.empty() ? "" : " [options]", syntax);
  if (!arguments.empty()) text += "\nArguments:\n" + arguments;
  if (!options.empty())
    text += "\nOptions: (options must be specified using the <key> or <key>=<value> syntax)\n" + options;
  return text;
}

Result<std::string> help(Mutator& m, const Arguments& arguments) {
  if (const std::optional<std::string_view> name = arguments.find("command name")) {
    const Command* command = find_command(*name, arguments.source);
    if (command == nullptr) return refuse_unknown(m, *name, arguments.source);
    return help_for(*command);
  }
  const bool describes = arguments.is_set("-all");
  std::string text = describes ? "" : "The following commands are available:\n";
  for (const Command* command : commands_for(arguments.source)) {
    text += describes ? fmt::format("{}\n\t{}\n\n", command->name, command->description)
                      : fmt::format("{}\n", command->name);
  }
  return describes ? text : text + "\nFor more information about a specific command use 'help <command>'.\n";
}

CommandTable make_table() {
  CommandTable table;
  table.push_back({.name = "help",
                   .description = "List the commands, or describe one.",
                   .parameters = {{"-all", "Say what each does", Parameter::Type::kBoolean},
                                  {.name = "command name",
                                   .description = "The one to describe",
                                   .kind = Parameter::Kind::kOptional}},
                   .run = help});
  add_vm_commands(table);
  add_heap_commands(table);
  add_compiler_commands(table);
  add_agent_commands(table);
  add_log_command(table);
  add_recorder_commands(table);
  std::ranges::sort(table, {}, [](const Command& command) { return std::string_view(command.name); });
  return table;
}

Result<std::string> execute_line(Mutator& m, std::string_view line, Source source) {
  const auto [name, rest] = cut(line, ' ');
  Arguments arguments{find_command(name, source), source, trim(rest), {}};
  if (arguments.command == nullptr) return refuse_unknown(m, name, source);
  if (!arguments.command->parses_own_line) {
    if (const std::optional<std::string> problem = parse_arguments(arguments))
      return raise(m, Known::kIllegalArgumentException, "{}", *problem);
  }
  return arguments.command->run(m, arguments);
}

}  // namespace

std::vector<const Command*> commands_for(Source source) {
  static Immortal<CommandTable> table(make_table());
  std::vector<const Command*> commands;
  for (const Command& command : *table) {
    if (source == Source::kAttach || command.access != Command::Access::kAttachOnly) commands.push_back(&command);
  }
  return commands;
}

const Command* find_command(std::string_view name, Source source) {
  for (const Command* command : commands_for(source)) {
    if (command->name == name) return command;
  }
  return nullptr;
}

Result<std::string> execute(Mutator& m, std::string_view text, Source source) {
  const std::vector<std::string_view> lines = split(text, '\n');
  // The bean has checked the caller's permission for the first command only.
  if (source == Source::kBean && lines.size() > 1)
    return raise(m, Known::kIllegalArgumentException, "Invalid syntax: a command is one line");
  std::string output;
  for (const std::string_view line : lines) {
    if (trim(line) == "stop") break;
    if (!trim(line).empty()) output += TRY(execute_line(m, trim(line), source));
  }
  return output;
}

}  // namespace hearth::commands
