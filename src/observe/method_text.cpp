#include "observe/method_text.h"

#include <fmt/core.h>

namespace hearth {

std::string printable(std::string_view text) {
  std::string result;
  for (char c : text) {
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') {
      result += fmt::format("\\x{:02x}", static_cast<int>(c));
    } else {
      result += c;
    }
  }
  return result;
}

std::string level_text(OptLevel level, bool profiled) {
  return fmt::format("({}{})", profiled ? "profiled " : "", name_of(level));
}

std::string method_text(const MethodLabel& method) {
  return printable(fmt::format("{}.{}{}", method.class_name, method.name, method.descriptor));
}

}  // namespace hearth
