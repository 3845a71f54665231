#include "base/compiler_control.h"

#include <algorithm>

#include "base/options.h"

namespace hearth {
namespace {

using Action = CompileCommand::Action;

constinit Immortal<Guarded<std::vector<Directive>, Rank::kLeaf>> stack;  // The top first.
constinit std::atomic<bool> has_had_directives = false;

bool matches(const MethodPattern& pattern, const MethodLabel& method) {
  return pattern.matches(method.class_name, method.name, method.descriptor);
}

bool is_named(const std::vector<CompileCommand>& commands, Action action, const MethodLabel& method) {
  return std::ranges::any_of(commands, [&](const CompileCommand& command) {
    return command.action == action && matches(command.methods, method);
  });
}

template <class Ask>
auto ask_directive(const MethodLabel& method, Ask ask) -> decltype(ask(Directive())) {
  if (!has_had_directives) return std::nullopt;
  const auto locked = stack->lock();
  for (const Directive& directive : *locked) {
    if (std::ranges::any_of(directive.methods, [&](const MethodPattern& pattern) { return matches(pattern, method); }))
      return ask(directive);
  }
  return std::nullopt;
}

bool passes_jit_filters(const MethodLabel& method) {
  return options().jit.allows(method.class_name, method.name, method.descriptor);
}

}  // namespace

bool may_be_compiled(const MethodLabel& method) {
  if (!passes_jit_filters(method)) return false;
  if (const auto excludes = ask_directive(method, [](const Directive& directive) { return directive.excludes; }))
    return !*excludes;
  const std::vector<CompileCommand>& commands = options().compile_commands;
  const bool is_limited = std::ranges::count(commands, Action::kCompileOnly, &CompileCommand::action) != 0;
  return !is_named(commands, Action::kExclude, method) &&
         (!is_limited || is_named(commands, Action::kCompileOnly, method));
}

bool is_compiled_in_foreground(const MethodLabel& method) {
  return ask_directive(method, [](const Directive& directive) { return directive.in_background; }) == false;
}

// As in HotSpot, a method that compileonly leaves out may still be inlined.
InliningAdvice inlining_advice(const MethodLabel& compiled, const MethodLabel& callee) {
  if (!passes_jit_filters(callee)) return InliningAdvice::kNever;
  const auto directed = ask_directive(compiled, [&](const Directive& directive) -> std::optional<InliningAdvice> {
    for (const CompileCommand& command : directive.inlining) {
      if (matches(command.methods, callee))
        return command.action == Action::kInline ? InliningAdvice::kAlways : InliningAdvice::kNever;
    }
    return std::nullopt;
  });
  if (directed) return *directed;
  const std::vector<CompileCommand>& commands = options().compile_commands;
  if (is_named(commands, Action::kDontInline, callee) || is_named(commands, Action::kExclude, callee))
    return InliningAdvice::kNever;
  return is_named(commands, Action::kInline, callee) ? InliningAdvice::kAlways : InliningAdvice::kNone;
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

}  // namespace hearth
