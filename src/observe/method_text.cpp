#include "observe/method_text.h"

#include <fmt/core.h>

#include <algorithm>

namespace hearth {

std::string dotted_name(std::string_view class_name) {
  std::string name = printable(class_name);
  std::ranges::replace(name, '/', '.');
  return name;
}

std::string dotted_method_text(const MethodLabel& method) {
  return fmt::format("{}.{}{}", dotted_name(method.class_name), printable(method.name), printable(method.descriptor));
}

std::string level_text(OptLevel level, bool profiled) {
  return fmt::format("({}{})", profiled ? "profiled " : "", name_of(level));
}

std::string method_text(const MethodLabel& method) {
  return printable(fmt::format("{}.{}{}", method.class_name, method.name, method.descriptor));
}

}  // namespace hearth
