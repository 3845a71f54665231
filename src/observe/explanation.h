#pragma once

#include <string>
#include <string_view>

namespace hearth {

// jcmd Compiler.explain: in plain words, how each loaded method that matches runs, why, and what has happened to it.
// The pattern is a class or a method, in any of the usual spellings, with or without its package, and may contain *.
// The caller is running.
std::string explain_methods(std::string_view pattern);

}  // namespace hearth
