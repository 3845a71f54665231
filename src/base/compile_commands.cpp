#include "base/compile_commands.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <tuple>

#include "base/files.h"
#include "base/text.h"

namespace hearth {
namespace {

using Problem = std::optional<std::string>;

// In the order of Action.
constexpr std::string_view kActionNames = "exclude compileonly inline dontinline";
constexpr std::string_view kInertCommands =
    "option print log break blackhole backgroundcompilation repeatcompilation printassembly printoptoassembly "
    "printinlining printintrinsics printnmethods printnativenmethods printdebuginfo printrelocations "
    "printdependencies breakatexecute breakatcompile dumpreplay dumpinline compilethresholdscaling controlintrinsic "
    "disableintrinsic nortmlockeliding usertmlockeliding blocklayoutbyfrequency traceoptopipelining traceoptooutput "
    "tracespilling printideal igvprintlevel vectorize vectorizedebug clonemapdebug incrementalinlineforcecleanup "
    "maxnodelimit";

std::string with_slashes(std::string_view class_name) {
  std::string name(class_name);
  std::ranges::replace(name, '.', '/');
  return name;
}

std::vector<std::string_view> words_of(std::string& text) {
  std::ranges::replace_if(
      text, [](char c) { return c == ',' || c == '\t' || c == '\r'; }, ' ');
  return split(text, ' ');
}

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
  std::string copy(text);
  const std::vector<std::string_view> words = words_of(copy);
  if (words.empty()) return "it needs a command and a method, as in exclude,java.lang.String::indexOf";
  std::string verb(words[0]);
  std::ranges::transform(verb, verb.begin(), [](unsigned char c) { return std::tolower(c); });
  if (verb == "quiet" || std::ranges::count(split(kInertCommands, ' '), verb) != 0) return std::nullopt;
  const std::vector<std::string_view> names = split(kActionNames, ' ');
  const auto action = std::ranges::find(names, verb);
  if (action == names.end()) return fmt::format("there is no command '{}'; there are: {}", words[0], kActionNames);

  // The class, the name and the descriptor may be words of their own.
  std::string method;
  for (const std::string_view word : std::span(words).subspan(1)) {
    if (word == "true") continue;
    if (word == "false") return std::nullopt;
    method.append(method.empty() || word.starts_with('(') ? "" : "::").append(word);
  }
  std::optional<MethodPattern> pattern = parse_hotspot_pattern(method);
  if (!pattern) return fmt::format("{} needs a class and a method, as in {},java.lang.String::indexOf", verb, verb);
  commands.push_back({static_cast<CompileCommand::Action>(action - names.begin()), std::move(*pattern)});
  return std::nullopt;
}

Problem read_compile_commands(const std::string& path, std::vector<CompileCommand>& commands) {
  const std::optional<std::string> contents = read_file(path);
  if (!contents) return std::strerror(errno);
  std::string_view rest = *contents;
  consume_prefix(rest, "\xEF\xBB\xBF");
  for (int number = 1; !rest.empty(); ++number) {
    std::string_view line;
    std::tie(line, rest) = cut(rest, '\n');
    line = cut(line, '#').first;
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    if (Problem problem = parse_compile_command(line, commands)) return fmt::format("line {}: {}", number, *problem);
  }
  return std::nullopt;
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
