#include "base/check.h"

#include <cstdio>
#include <cstdlib>
#include <string>

namespace hearth {

void fatal_message(fmt::string_view format, fmt::format_args arguments) {
  std::fprintf(stderr, "Hearth: fatal error: %s\n", fmt::vformat(format, arguments).c_str());
  std::abort();
}

void check_failed(const char* condition, const char* file, int line) {
  fatal("{}:{}: check failed: {}", file, line, condition);
}

}  // namespace hearth
