#include "base/compile_commands.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/files.h"
#include "base/method_options.h"
#include "base/text.h"

namespace hearth {
namespace {

using Problem = std::optional<std::string>;

// In the order of Action.
constexpr std::string_view kActionNames = "exclude compileonly inline dontinline";
constexpr std::string_view kOptionTypes = "intx uintx bool ccstr ccstrlist double";

std::string with_slashes(std::string_view class_name) {
  std::string name(class_name);
  std::ranges::replace(name, '.', '/');
  return name;
}

std::vector<std::string_view> words_of(std::string& text) {
  std::ranges::replace_if(text, [](char c) { return c == ',' || c == '\t' || c == '\r'; }, ' ');
  return split(text, ' ');
}

class CommandParser {
 public:
  CommandParser(std::string_view text, std::vector<CompileCommand>& commands)
      : text_(text), words_(words_of(text_)), commands_(commands) {}

  Problem parse() {
    if (words_.empty()) return "it needs a command and a method, as in exclude,java.lang.String::indexOf";
    const std::string_view verb = take();
    const std::string name = lower_case(verb);
    if (name == "quiet") return std::nullopt;
    const std::vector<std::string_view> actions = split(kActionNames, ' ');
    const auto action = std::ranges::find(actions, name);
    if (action == actions.end() && name != "option" && kind_of_method_option(name) == MethodOptionKind::kUnknown)
      return at(verb, fmt::format("there is no command '{}'; there are: {}", printable(verb), kActionNames));

    const std::string_view first = peek();
    const std::optional<MethodPattern> methods = take_pattern();
    if (!methods)
      return at(first, fmt::format("{0} needs a class and a method, as in {0},java.lang.String::indexOf", name));
    if (name == "option") return parse_options(*methods);
    if (action == actions.end()) return add_option(*methods, verb, peek().empty() ? "true" : take());
    const std::string_view value = peek() == "true" || peek() == "false" ? take() : "true";
    if (!peek().empty())
      return at(peek(), fmt::format("'{}' follows the method; a command takes only one", printable(peek())));
    if (value == "true") commands_.push_back({static_cast<CompileCommand::Action>(action - actions.begin()), *methods});
    return std::nullopt;
  }

 private:
  std::string_view peek() const {
    return next_ < words_.size() ? words_[next_] : std::string_view(text_).substr(text_.size());
  }
  std::string_view take() {
    const std::string_view word = peek();
    ++next_;
    return word;
  }
  std::string at(std::string_view word, std::string_view message) const {
    return fmt::format("column {}: {}", word.data() - text_.data() + 1, message);
  }

  // The class, the name and the descriptor may be words of their own.
  std::optional<MethodPattern> take_pattern() {
    std::string text(take());
    const bool lacks_name = !text.contains("::") && text.find('(') == std::string::npos;
    // In "java.lang.String indexOf", the last dot only seems to begin a name.
    const bool is_class =
        !parse_hotspot_pattern(text) || (lacks_name && std::ranges::count(text, '.') > 1 && !text.contains('/'));
    if (is_class && !peek().empty()) text.append("::").append(take());
    if (peek().starts_with('(')) text.append(take());
    return parse_hotspot_pattern(text);
  }

  // Each is the name of a switch, or a type, a name and a value.
  Problem parse_options(const MethodPattern& methods) {
    Problem first_problem;
    while (!peek().empty()) {
      const bool is_typed = std::ranges::count(split(kOptionTypes, ' '), peek()) != 0;
      if (is_typed) take();
      const std::string_view name = take();
      const Problem problem = add_option(methods, name, is_typed && !peek().empty() ? take() : "true");
      if (!first_problem) first_problem = problem;
    }
    return first_problem;
  }

  Problem add_option(const MethodPattern& methods, std::string_view name, std::string_view value) {
    const MethodOptionKind kind = kind_of_method_option(name);
    if (kind == MethodOptionKind::kUnknown) return at(name, fmt::format("there is no option '{}'", printable(name)));
    commands_.push_back({CompileCommand::Action::kSetOption, methods, lower_case(name), std::string(value)});
    if (kind != MethodOptionKind::kLacking || value == "false") return std::nullopt;
    return at(name, fmt::format("{} is not implemented and has no effect", name));
  }

  std::string text_;
  std::vector<std::string_view> words_;
  size_t next_ = 0;
  std::vector<CompileCommand>& commands_;
};

}  // namespace

std::optional<MethodPattern> parse_hotspot_pattern(std::string_view text) {
  const size_t descriptor = std::min(text.find('('), text.size());
  const size_t colons = text.substr(0, descriptor).find("::");
  const size_t end_of_class = colons != std::string_view::npos ? colons : text.substr(0, descriptor).rfind('.');
  if (end_of_class == std::string_view::npos || end_of_class == 0) return std::nullopt;
  const size_t name = end_of_class + (colons != std::string_view::npos ? 2 : 1);
  if (name == descriptor) return std::nullopt;
  // A descriptor may be cut short.
  return MethodPattern(fmt::format("{}.{}{}*", with_slashes(text.substr(0, end_of_class)),
                                   text.substr(name, descriptor - name),
                                   descriptor != text.size() ? with_slashes(text.substr(descriptor)) : "("));
}

Problem parse_compile_command(std::string_view text, std::vector<CompileCommand>& commands) {
  return CommandParser(text, commands).parse();
}

std::vector<std::string> read_compile_commands(const std::string& path, std::vector<CompileCommand>& commands) {
  constexpr size_t kMostProblems = 20;
  const std::optional<std::string> contents = read_file(path);
  if (!contents) return {std::strerror(errno)};
  std::vector<std::string> problems;
  std::string_view rest = without_byte_order_mark(*contents);
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view whole = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(whole.size());
    consume_prefix(rest, "\r");
    consume_prefix(rest, "\n");
    const std::string_view line = cut(whole, '#').first;
    const Problem problem = trim(line).empty() ? std::nullopt : parse_compile_command(line, commands);
    if (problem && problems.size() < kMostProblems) problems.push_back(fmt::format("line {}, {}", number, *problem));
  }
  return problems;
}

// An entry may lack its class or its method.
void parse_compile_only(std::string_view text, std::vector<CompileCommand>& commands) {
  std::string copy(text);
  for (const std::string_view entry : words_of(copy)) {
    std::string whole = fmt::format("{}{}", entry.starts_with("::") || entry.starts_with('.') ? "*" : "", entry);
    if (whole.ends_with(':') || whole.ends_with('.')) whole += '*';
    std::optional<MethodPattern> pattern = parse_hotspot_pattern(whole);
    commands.push_back({CompileCommand::Action::kCompileOnly, pattern ? *pattern : MethodPattern(whole + ".*")});
  }
}

}  // namespace hearth
