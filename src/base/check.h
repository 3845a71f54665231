#pragma once

#include <fmt/core.h>

namespace hearth {

// Ends the process through SIGABRT, so that the crash report is written.
[[noreturn]] void fatal_message(fmt::string_view format, fmt::format_args arguments);
[[noreturn]] void check_failed(const char* condition, const char* file, int line);

template <class... Args>
[[noreturn]] void fatal(fmt::format_string<Args...> format, const Args&... arguments) {
  fatal_message(format, fmt::make_format_args(arguments...));
}

#ifdef HEARTH_DEBUG
inline constexpr bool kDebug = true;
#else
inline constexpr bool kDebug = false;
#endif

}  // namespace hearth

#define HEARTH_CHECK(...)                                       \
  (__builtin_expect(static_cast<bool>(__VA_ARGS__), 1) ? void() \
                                                       : ::hearth::check_failed(#__VA_ARGS__, __FILE__, __LINE__))
#define HEARTH_DCHECK(...) (::hearth::kDebug ? HEARTH_CHECK(__VA_ARGS__) : void())
