#include "base/compiler_control.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/files.h"
#include "base/options.h"
#include "base/text.h"

namespace hearth {
namespace {

using Action = CompileCommand::Action;
using Settings = Directive::Settings;

constinit Immortal<Guarded<std::vector<Directive>, Rank::kLeaf>> stack;  // The top first.
constinit std::atomic<bool> has_had_directives = false;

bool matches(const MethodPattern& pattern, const MethodLabel& method) {
  return pattern.matches(method.class_name, method.name, method.descriptor);
}

bool is_named(Action action, const MethodLabel& method) {
  return std::ranges::any_of(options().compile_commands, [&](const CompileCommand& command) {
    return command.action == action && matches(command.methods, method);
  });
}

template <class Ask>
auto ask_directive(const MethodLabel& method, Compiler compiler, Ask ask) -> decltype(ask(Settings())) {
  if (!has_had_directives) return std::nullopt;
  const auto locked = stack->lock();
  for (const Directive& directive : *locked) {
    const Settings& settings = directive.by_compiler[raw(compiler)];
    if (settings.is_enabled() &&
        std::ranges::any_of(directive.methods, [&](const MethodPattern& pattern) { return matches(pattern, method); }))
      return ask(settings);
  }
  return std::nullopt;
}

std::optional<std::string> option_in(const Settings& settings, std::string_view name) {
  std::optional<std::string> last;
  for (const auto& [key, value] : settings.options) {
    if (lower_case(key) == name) last = value;
  }
  return last;
}

bool passes_jit_filters(const MethodLabel& method) {
  return options().jit.allows(method.class_name, method.name, method.descriptor);
}

}  // namespace

bool has_method_rules() {
  const JitOptions& jit = options().jit;
  return has_had_directives || !options().compile_commands.empty() || !jit.exclude.empty() || !jit.limit.empty() ||
         !jit.limit_file.empty();
}

bool may_be_compiled(const MethodLabel& method, Compiler compiler) {
  if (!passes_jit_filters(method)) return false;
  if (const auto excludes = ask_directive(method, compiler, [](const Settings& settings) { return settings.excludes; }))
    return !*excludes;
  const bool is_limited =
      std::ranges::count(options().compile_commands, Action::kCompileOnly, &CompileCommand::action) != 0;
  return !is_named(Action::kExclude, method) && (!is_limited || is_named(Action::kCompileOnly, method));
}

std::optional<std::string> method_option(const MethodLabel& method, Compiler compiler, std::string_view name) {
  std::optional<std::string> value =
      ask_directive(method, compiler, [&](const Settings& settings) { return option_in(settings, name); });
  if (value) return value;
  for (const CompileCommand& command : options().compile_commands) {
    if (command.option == name && matches(command.methods, method)) value = command.value;
  }
  return value;
}

bool is_method_option_given(std::string_view name) {
  if (std::ranges::count(options().compile_commands, name, &CompileCommand::option) != 0) return true;
  return has_had_directives && std::ranges::any_of(*stack->lock(), [&](const Directive& directive) {
           return option_in(directive.by_compiler[0], name) || option_in(directive.by_compiler[1], name);
         });
}

// As in HotSpot, a method that compileonly leaves out may still be inlined.
InliningAdvice inlining_advice(const MethodLabel& compiled, const MethodLabel& callee) {
  if (!passes_jit_filters(callee)) return InliningAdvice::kNever;
  const auto directed =
      ask_directive(compiled, Compiler::kOptimizer, [&](const Settings& settings) -> std::optional<InliningAdvice> {
        for (const CompileCommand& command : settings.inlining) {
          if (matches(command.methods, callee))
            return command.action == Action::kInline ? InliningAdvice::kAlways : InliningAdvice::kNever;
        }
        return std::nullopt;
      });
  if (directed) return *directed;
  if (is_named(Action::kDontInline, callee) || is_named(Action::kExclude, callee)) return InliningAdvice::kNever;
  return is_named(Action::kInline, callee) ? InliningAdvice::kAlways : InliningAdvice::kNone;
}

void push_directives(std::vector<Directive> directives) {
  auto locked = stack->lock();
  locked->insert(locked->begin(), directives.begin(), directives.end());
  has_had_directives = true;
}

void pop_directives(size_t count) {
  auto locked = stack->lock();
  locked->erase(locked->begin(), locked->begin() + static_cast<ptrdiff_t>(std::min(count, locked->size())));
}

std::string describe_directives() {
  std::string text;
  const auto locked = stack->lock();
  for (const Directive& directive : *locked) text += describe(directive);
  return text + "Directive: (default)\n matching: *.*\n as the flags and the compile commands say\n";
}

bool load_initial_directives() {
  if (options().compiler_directives_file.empty()) return true;
  ParsedDirectives parsed = read_directives(options().compiler_directives_file);
  if (parsed.problem) {
    write_fully(STDERR_FILENO, fmt::format("Invalid CompilerDirectivesFile {}\n", *parsed.problem));
    return false;
  }
  for (const std::string& warning : parsed.warnings) {
    if (options().print_warnings) write_fully(STDERR_FILENO, fmt::format("Hearth warning: {}\n", warning));
  }
  push_directives(std::move(parsed.directives));
  if (options().compiler_directives_print) write_fully(vm_output(), describe_directives());
  return true;
}

}  // namespace hearth
