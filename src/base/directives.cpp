#include "base/directives.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "base/files.h"
#include "base/function_ref.h"
#include "base/method_options.h"
#include "base/text.h"

namespace hearth {
namespace {

using Settings = Directive::Settings;
using Action = CompileCommand::Action;

// The grammar has no recursion, so neither has the parser.
class DirectiveParser {
 public:
  explicit DirectiveParser(std::string_view text)
      : text_(without_byte_order_mark(text)), rest_(text_), counted_(text_.data()) {}

  ParsedDirectives parse() && {
    one_or_list([&] { parse_directive(); });
    skip_space();
    if (!rest_.empty()) expect("the end of the directives");
    if (result_.problem) return {{}, std::move(result_.problem), {}};
    return std::move(result_);
  }

 private:
  // Messages come in the order of their places, so each line is counted once.
  std::string located(const char* place, std::string_view message) {
    for (; counted_ < place; ++counted_) {
      const bool ends_line =
          *counted_ == '\n' || (*counted_ == '\r' && (counted_ + 1 == text_.end() || counted_[1] != '\n'));
      line_ += ends_line ? 1 : 0;
      column_ = ends_line ? 1 : column_ + ((*counted_ & 0xc0) != 0x80 ? 1 : 0);
    }
    return fmt::format("line {}, column {}: {}", line_, column_, message);
  }
  void fail(const char* place, std::string_view message) {
    if (!result_.problem) result_.problem = located(place, message);
  }
  void expect(std::string_view what) {
    constexpr size_t kQuotedLength = 20;
    const std::string_view found = rest_.substr(0, std::min(rest_.find_first_of(" \t\r\n"), kQuotedLength));
    fail(rest_.data(), fmt::format("expected {}, but found {}", what,
                                   found.empty() ? "the end" : fmt::format("'{}'", printable(found))));
  }

  void skip_to(size_t index) { rest_.remove_prefix(std::min(index, rest_.size())); }
  void skip_space() {
    for (;;) {
      skip_to(rest_.find_first_not_of(" \t\r\n"));
      if (rest_.starts_with("//")) {
        skip_to(rest_.find_first_of("\r\n"));
      } else if (rest_.starts_with("/*")) {
        const size_t end = rest_.find("*/", 2);
        if (end == std::string_view::npos) fail(rest_.data(), "this comment is not closed");
        skip_to(end == std::string_view::npos ? end : end + 2);
      } else {
        return;
      }
    }
  }
  bool accept(std::string_view token) {
    skip_space();
    return consume_prefix(rest_, token);
  }
  std::string_view word(std::string_view what) {
    const bool is_quoted = accept("\"");
    const std::string_view text = rest_.substr(0, rest_.find_first_of(is_quoted ? "\"\r\n" : " \t\r\n:,[]{}/\""));
    if (!is_quoted && text.empty()) expect(what);
    rest_.remove_prefix(text.size());
    if (is_quoted && !consume_prefix(rest_, "\"")) fail(text.data() - 1, "this string is not closed");
    return text;
  }
  void items_until(std::string_view end, FunctionRef<void()> parse_item) {
    while (!result_.problem && !accept(end)) {
      parse_item();
      if (!accept(",") && !rest_.starts_with(end)) expect(fmt::format("',' or '{}'", end));
    }
  }
  void one_or_list(FunctionRef<void()> parse_item) { accept("[") ? items_until("]", parse_item) : parse_item(); }
  void members(FunctionRef<void(std::string_view)> parse_value) {
    if (!accept("{")) expect("'{'");
    items_until("}", [&] {
      const std::string_view key = word("a key");
      accept(":") ? parse_value(key) : expect("':'");
    });
  }

  MethodPattern pattern(std::string_view text) {
    std::string plain(trim(text));
    std::erase(plain, '\\');  // JSON may write a slash as \/.
    std::optional<MethodPattern> parsed = parse_hotspot_pattern(plain);
    if (!parsed)
      fail(text.data(),
           fmt::format("'{}' is not a class and a method, as in java/lang/String.indexOf", printable(text)));
    return parsed.value_or(MethodPattern(""));
  }
  CompileCommand inlining() {
    std::string_view text = trim(word("a method in quotes"));
    const bool inlines = consume_prefix(text, "+");
    if (!inlines && !consume_prefix(text, "-")) fail(text.data(), "a method to inline needs + or - before it");
    return {inlines ? Action::kInline : Action::kDontInline, pattern(text)};
  }
  std::string_view boolean(std::string_view key) {
    const std::string_view text = word("true or false");
    if (text != "true" && text != "false")
      fail(text.data(), fmt::format("{} must be true or false, not '{}'", key, printable(text)));
    return text;
  }

  void refuse_key(std::string_view key) {
    std::vector<std::string_view> keys = method_option_names();
    keys.insert(keys.end(), {"match", "inline", "c1", "c2", "Enable", "Exclude"});
    const std::string_view nearest = nearest_word(key, keys);
    fail(key.data(), nearest == key ? fmt::format("'{}' cannot stand inside c1 or c2", key)
                     : nearest.empty()
                         ? fmt::format("there is no key '{}'", printable(key))
                         : fmt::format("there is no key '{}'. Did you mean '{}'?", printable(key), nearest));
  }

  void parse_option(std::string_view key, std::span<Settings> targets) {
    const MethodOptionKind kind = kind_of_method_option(key);
    if (kind == MethodOptionKind::kUnknown) return refuse_key(key);
    one_or_list([&] {
      const std::string_view value = kind == MethodOptionKind::kObeyed ? boolean(key) : word("a value");
      if (kind == MethodOptionKind::kLacking && value != "false" && value != "0")
        result_.warnings.push_back(located(key.data(), fmt::format("{} is not implemented and has no effect", key)));
      for (Settings& settings : targets) settings.options.emplace_back(key, value);
    });
  }

  void parse_setting(std::string_view key, std::span<Settings> targets) {
    const std::string name = lower_case(key);
    if (name == "inline") {
      return one_or_list([&] {
        const CompileCommand command = inlining();
        for (Settings& settings : targets) settings.inlining.push_back(command);
      });
    }
    if (name != "enable" && name != "exclude") return parse_option(key, targets);
    const bool value = boolean(key) == "true";
    for (Settings& settings : targets) (name == "enable" ? settings.enables : settings.excludes) = value;
  }

  void parse_directive() {
    Directive& directive = result_.directives.emplace_back();
    members([&](std::string_view key) {
      const std::string name = lower_case(key);
      const std::span<Settings> both = directive.by_compiler;
      if (name == "match")
        return one_or_list([&] { directive.methods.push_back(pattern(word("a method in quotes"))); });
      if (name != "c1" && name != "c2") return parse_setting(key, both);
      members([&](std::string_view inner) { parse_setting(inner, both.subspan(name == "c1" ? 0 : 1, 1)); });
    });
    if (directive.methods.empty() && !result_.problem) fail(rest_.data() - 1, "this directive has no match");
  }

  std::string_view text_;
  std::string_view rest_;
  const char* counted_;
  int line_ = 1;
  int column_ = 1;
  ParsedDirectives result_;
};

std::string describe(std::string_view compiler, const Settings& settings) {
  std::string inlining;
  for (const CompileCommand& command : settings.inlining)
    inlining += fmt::format("{}{}{}", inlining.empty() ? "" : ", ", command.action == Action::kInline ? '+' : '-',
                            command.methods.text());
  std::string text = fmt::format(" {} directives:\n  inline: {}\n  Enable:{}", compiler,
                                 inlining.empty() ? "-" : printable(inlining), settings.is_enabled());
  if (settings.excludes) text += fmt::format(" Exclude:{}", *settings.excludes);
  for (const auto& [name, value] : settings.options) text += fmt::format(" {}:{}", name, printable(value));
  return text + "\n";
}

}  // namespace

ParsedDirectives parse_directives(std::string_view text) { return DirectiveParser(text).parse(); }

ParsedDirectives read_directives(const std::string& path) {
  const std::optional<std::string> contents = read_file(path);
  ParsedDirectives parsed = contents ? parse_directives(*contents) : ParsedDirectives{{}, std::strerror(errno), {}};
  if (parsed.problem) parsed.problem->insert(0, path + ": ");
  for (std::string& warning : parsed.warnings) warning.insert(0, path + ": ");
  return parsed;
}

std::string describe(const Directive& directive) {
  std::string patterns;
  for (const MethodPattern& pattern : directive.methods)
    patterns.append(patterns.empty() ? "" : ", ").append(pattern.text());
  return fmt::format("Directive:\n matching: {}\n{}{}\n", printable(patterns), describe("c1", directive.by_compiler[0]),
                     describe("c2", directive.by_compiler[1]));
}

}  // namespace hearth
