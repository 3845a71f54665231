// Diagnostic commands. One table serves jcmd, through the attach listener, and the DiagnosticCommand bean.
//
//   table.push_back({.name = "GC.run", .description = "Collect the whole heap.", .run = collect});
//
// Each file of this folder adds the commands of one topic. The table is built on first use, so start-up pays nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "thread/result.h"
#include "thread/thread.h"

namespace hearth::commands {

enum class Source : uint8_t { kAttach, kBean };

struct Parameter {
  enum class Type : uint8_t { kString, kBoolean, kInteger };
  // An option is given by its name. The others are given by position, in the order of the command's list.
  enum class Kind : uint8_t { kOption, kOptional, kMandatory };

  const char* name;
  const char* description;
  Type type = Type::kString;
  Kind kind = Kind::kOption;
  const char* fallback = nullptr;
};

struct Command;

// The values have been checked against their types. Each name must be one of the command's parameters.
struct Arguments {
  std::optional<std::string_view> find(std::string_view name) const;  // As given, or the fallback.
  std::string text(std::string_view name) const { return std::string(find(name).value_or("")); }
  bool is_set(std::string_view name) const { return find(name) == "true"; }
  int64_t integer(std::string_view name) const;

  const Command* command = nullptr;
  Source source = Source::kAttach;
  std::string_view line;                           // All that follows the command's name.
  std::vector<std::optional<std::string>> values;  // By parameter.
};

struct Command {
  // What a caller of the bean needs: ManagementPermission("monitor") or ("control"). The bean lacks the last kind.
  enum class Access : uint8_t { kMonitor, kControl, kAttachOnly };

  const char* name;
  const char* description;
  const char* impact = "Low";
  Access access = Access::kMonitor;
  std::vector<Parameter> parameters = {};
  bool parses_own_line = false;  // Then the parameters are only for help, and `values` is empty.
  // Returns the output. To fail, it raises an exception: IllegalArgumentException for bad input.
  Result<std::string> (*run)(Mutator& m, const Arguments& arguments) = nullptr;
};
using CommandTable = std::vector<Command>;

void add_vm_commands(CommandTable& table);
void add_heap_commands(CommandTable& table);
void add_compiler_commands(CommandTable& table);
void add_agent_commands(CommandTable& table);
void add_log_command(CommandTable& table);
void add_recorder_commands(CommandTable& table);  // In api/jfr.

// Sorted by name.
std::vector<const Command*> commands_for(Source source);
const Command* find_command(std::string_view name, Source source);
const char* name_of(Parameter::Type type);

// Runs a command's name and its arguments; through attach, any number of such lines.
Result<std::string> execute(Mutator& m, std::string_view text, Source source);

}  // namespace hearth::commands
