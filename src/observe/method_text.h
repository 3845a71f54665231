#pragma once

#include <string>
#include <string_view>

#include "base/events.h"

namespace hearth {

// A class file may put any character in a name. Control characters become \xNN, so a name cannot forge a log line.
std::string printable(std::string_view text);

// "(profiled cold)"
std::string level_text(OptLevel level, bool profiled = false);

// "java/lang/String.length()I"
std::string method_text(const MethodLabel& method);

}  // namespace hearth
