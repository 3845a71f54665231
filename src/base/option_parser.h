#pragma once

#include <jni.h>

#include <string>

#include "base/options.h"

namespace hearth {

// Reads JAVA_TOOL_OPTIONS, the arguments, and _JAVA_OPTIONS, in that order, with the files that they name.
// Appends notes and warnings to `messages`, a line each, and returns false after the first error.
[[nodiscard]] bool parse_options(const JavaVMInitArgs& arguments, Options& result, std::string& messages);

// The same into options(), with the messages on standard error.
[[nodiscard]] bool parse_options(const JavaVMInitArgs& arguments);

}  // namespace hearth
