#include "api/commands/arguments.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace hearth::commands {
namespace {

using Problem = std::optional<std::string>;

// Nothing if a quote is left open.
std::optional<std::vector<std::string>> words_of(std::string_view line) {
  std::vector<std::string> words;
  while (!(line = trim(line)).empty()) {
    std::string& word = words.emplace_back();
    while (!line.empty() && line[0] != ' ') {
      // An apostrophe inside a word is only a letter.
      const bool is_quote = (line[0] == '"' || line[0] == '\'') && (word.empty() || word.ends_with('='));
      const size_t end = is_quote ? line.find(line[0], 1) : 0;
      if (end == std::string_view::npos) return std::nullopt;
      word += is_quote ? line.substr(1, end - 1) : line.substr(0, 1);
      line.remove_prefix(end + 1);
    }
  }
  return words;
}

size_t index_of(const Command& command, std::string_view name) {
  return std::ranges::find(command.parameters, name, &Parameter::name) - command.parameters.begin();
}

Problem assign(Arguments& arguments, size_t index, std::string_view value) {
  const Parameter& parameter = arguments.command->parameters[index];
  if (arguments.values[index]) return fmt::format("The argument '{}' is given twice.", parameter.name);
  if (parameter.type == Parameter::Type::kBoolean && value != "true" && value != "false")
    return fmt::format("The argument '{}' must be true or false, not '{}'.", parameter.name, value);
  if (parameter.type == Parameter::Type::kInteger && !parse_scaled_integer(value))
    return fmt::format("The argument '{}' must be a whole number, not '{}'.", parameter.name, value);
  arguments.values[index] = value;
  return std::nullopt;
}

Problem take_word(Arguments& arguments, std::string_view word) {
  const std::vector<Parameter>& parameters = arguments.command->parameters;
  const auto [name, value] = cut(word, '=');
  if (const size_t index = index_of(*arguments.command, name); index < parameters.size()) {
    if (name != word) return assign(arguments, index, value);
    if (parameters[index].kind == Parameter::Kind::kOption)
      return assign(arguments, index, parameters[index].type == Parameter::Type::kBoolean ? "true" : "");
  }
  // A misspelt option must not become the name of a file.
  const bool may_be_value =
      !word.starts_with('-') || std::ranges::count(parameters, Parameter::Kind::kOption, &Parameter::kind) == 0;
  for (size_t index = 0; may_be_value && index < parameters.size(); ++index) {
    if (parameters[index].kind != Parameter::Kind::kOption && !arguments.values[index])
      return assign(arguments, index, word);
  }
  return fmt::format("Unknown argument '{}' in diagnostic command. See 'help {}'.", word, arguments.command->name);
}

}  // namespace

Problem parse_arguments(Arguments& arguments) {
  const std::vector<Parameter>& parameters = arguments.command->parameters;
  arguments.values.resize(parameters.size());
  const std::optional<std::vector<std::string>> words = words_of(arguments.line);
  if (!words) return "A quote is not closed.";
  for (const std::string& word : *words) {
    if (Problem problem = take_word(arguments, word)) return problem;
  }
  for (size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index].kind == Parameter::Kind::kMandatory && !arguments.values[index])
      return fmt::format("The argument '{}' is mandatory.", parameters[index].name);
  }
  return std::nullopt;
}

std::optional<std::string_view> Arguments::find(std::string_view name) const {
  const size_t index = index_of(*command, name);
  HEARTH_CHECK(index < values.size());
  if (const std::optional<std::string>& given = values[index]) return *given;
  const char* fallback = command->parameters[index].fallback;
  return fallback != nullptr ? std::optional<std::string_view>(fallback) : std::nullopt;
}

int64_t Arguments::integer(std::string_view name) const { return parse_scaled_integer(text(name)).value_or(0); }

const char* name_of(Parameter::Type type) {
  return type == Parameter::Type::kBoolean ? "BOOLEAN" : type == Parameter::Type::kInteger ? "INT" : "STRING";
}

}  // namespace hearth::commands
