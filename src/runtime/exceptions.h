#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "model/known.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

inline Raised raise(Mutator& m, Ref throwable) {
  m.pending_exception = throwable;
  return {};
}

// These construct the throwable in Java. If that fails, the failure is what is pending. Messages are modified UTF-8.
Raised raise(Mutator& m, Known type);
Raised raise_formatted(Mutator& m, Known type, fmt::string_view format, fmt::format_args arguments);
template <class... Args>
Raised raise(Mutator& m, Known type, fmt::format_string<const Args&...> format, const Args&... arguments) {
  return raise_formatted(m, type, format, fmt::make_format_args(arguments...));
}
Raised raise_with_cause(Mutator& m, Known type, std::string_view message, Handle cause);

// These two run no Java code, and work with no stack or no heap to spare.
Raised raise_stack_overflow(Mutator& m);
Raised raise_out_of_memory(Mutator& m, std::string_view what);

Raised raise_class_cast(Mutator& m, Class& from, Class& to);

}  // namespace hearth
