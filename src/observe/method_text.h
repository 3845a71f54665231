#pragma once

#include <string>
#include <string_view>

#include "base/events.h"
#include "base/text.h"

namespace hearth {

// "java.lang.String", and "java.lang.String.length()I". Like the rest here, they are printable().
std::string dotted_name(std::string_view class_name);
std::string dotted_method_text(const MethodLabel& method);

// "(profiled cold)"
std::string level_text(OptLevel level, bool profiled = false);

// "java/lang/String.length()I"
std::string method_text(const MethodLabel& method);

}  // namespace hearth
