// What the user has said about single methods: -Xjit's filters, compile commands, and a stack of directives that can
// change while the VM runs. The topmost directive that matches a method overrides the rest.
#pragma once

#include <cstdint>
#include <vector>

#include "base/directives.h"
#include "base/events.h"

namespace hearth {

bool may_be_compiled(const MethodLabel& method);
// Whether a directive makes callers wait for the method's compilation.
bool is_compiled_in_foreground(const MethodLabel& method);

enum class InliningAdvice : uint8_t { kNone, kAlways, kNever };
InliningAdvice inlining_advice(const MethodLabel& compiled, const MethodLabel& callee);

// The first of them ends up on top.
void push_directives(std::vector<Directive> directives);
void pop_directives(size_t count);

}  // namespace hearth
