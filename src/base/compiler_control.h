// What the user has said about single methods: -Xjit's filters, compile commands, and a stack of directives that can
// change while the VM runs. For each compiler, only the topmost directive that matches a method counts, and what it
// says overrides the commands.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/directives.h"
#include "base/events.h"

namespace hearth {

// Whether the user has said anything about any method. Quicker than making a label to ask with.
bool has_method_rules();

bool may_be_compiled(const MethodLabel& method, Compiler compiler);
// The value of one of method_options.h, whose name is in lower case; nothing if none has been given.
std::optional<std::string> method_option(const MethodLabel& method, Compiler compiler, std::string_view name);
// Whether any command, or any directive so far, sets that option.
bool is_method_option_given(std::string_view name);

enum class InliningAdvice : uint8_t { kNone, kAlways, kNever };
InliningAdvice inlining_advice(const MethodLabel& compiled, const MethodLabel& callee);

// The first of them ends up on top.
void push_directives(std::vector<Directive> directives);
void pop_directives(size_t count);
// The top first, and last the one that stands for the flags and commands.
std::string describe_directives();

// For -XX:CompilerDirectivesFile. False, with a message on standard error, if the file will not do.
[[nodiscard]] bool load_initial_directives();

}  // namespace hearth
