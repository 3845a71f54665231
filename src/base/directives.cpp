#include "base/directives.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/function_ref.h"
#include "base/text.h"

namespace hearth {
namespace {

class DirectiveParser {
 public:
  explicit DirectiveParser(std::string_view text) : rest_(text) { consume_prefix(rest_, "\xEF\xBB\xBF"); }

  std::optional<std::string> parse(std::vector<Directive>& directives) && {
    one_or_list([&] {
      parse_options(directives.emplace_back(), true);
      if (directives.back().methods.empty()) fail("a match");
    });
    skip_space();
    if (!rest_.empty()) fail("the end");
    return std::move(problem_);
  }

 private:
  void fail(std::string_view expected) {
    constexpr size_t kQuotedLength = 20;
    if (!problem_) problem_ = fmt::format("expected {} at '{}'", expected, rest_.substr(0, kQuotedLength));
  }
  void skip_space() {
    for (;; rest_ = cut(rest_, '\n').second) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
      if (!rest_.starts_with("//")) return;
    }
  }
  bool accept(std::string_view token) {
    skip_space();
    return consume_prefix(rest_, token);
  }
  std::string_view word() {
    const bool is_quoted = accept("\"");
    const std::string_view text = rest_.substr(0, rest_.find_first_of(is_quoted ? "\"" : " \t\r\n:,[]{}"));
    rest_.remove_prefix(text.size());
    if (is_quoted ? !accept("\"") : text.empty()) fail("a word or a string");
    return text;
  }
  void items_until(std::string_view end, FunctionRef<void()> parse_item) {
    while (!problem_ && !accept(end)) {
      parse_item();
      if (!accept(",") && !rest_.starts_with(end)) fail(end);
    }
  }
  void one_or_list(FunctionRef<void()> parse_item) { accept("[") ? items_until("]", parse_item) : parse_item(); }

  MethodPattern pattern(std::string_view text) {
    std::optional<MethodPattern> parsed = parse_hotspot_pattern(text);
    if (!parsed) fail("a class and a method");
    return parsed.value_or(MethodPattern(""));
  }
  CompileCommand inlining() {
    std::string_view text = word();
    const bool inlines = consume_prefix(text, "+");
    if (!inlines && !consume_prefix(text, "-")) fail("+ or - before the method");
    return {inlines ? CompileCommand::Action::kInline : CompileCommand::Action::kDontInline, pattern(text)};
  }
  bool boolean() {
    const std::string_view text = word();
    if (text != "true" && text != "false") fail("true or false");
    return text == "true";
  }

  void parse_options(Directive& directive, bool is_outermost) {
    if (!accept("{")) fail("{");
    items_until("}", [&] {
      const std::string_view key = word();
      if (!accept(":")) fail(":");
      if (is_outermost && (key == "c1" || key == "c2")) return parse_options(directive, false);
      if (key == "match") return one_or_list([&] { directive.methods.push_back(pattern(word())); });
      if (key == "inline") return one_or_list([&] { directive.inlining.push_back(inlining()); });
      if (key != "Exclude" && key != "BackgroundCompilation") return one_or_list([&] { word(); });
      (key == "Exclude" ? directive.excludes : directive.in_background) = boolean();
    });
  }

  std::string_view rest_;
  std::optional<std::string> problem_;
};

}  // namespace

std::optional<std::string> parse_directives(std::string_view text, std::vector<Directive>& directives) {
  return DirectiveParser(text).parse(directives);
}

}  // namespace hearth
