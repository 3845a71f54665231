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
// A message with a null data() is none.
Raised raise_with_cause(Mutator& m, Known type, std::string_view message, Handle cause);

// Runs the constructor that takes a String, or for a null message the one that takes nothing. `cause` may be null.
Result<Ref> new_throwable(Mutator& m, Class& cls, Handle message, Handle cause);

bool is_pending(const Thread& thread, Known type);

// Messages of OutOfMemoryError that need no room in the heap.
inline constexpr std::string_view kHeapSpace = "Java heap space";
inline constexpr std::string_view kMetaspace = "Metaspace";
inline constexpr std::string_view kArraySizeLimit = "Requested array size exceeds VM limit";

inline constexpr std::string_view kNativeThread =
    "unable to create native thread: possibly out of memory or process/resource limits reached";
// These two run no Java code, and work with no stack or no heap to spare.
Raised raise_stack_overflow(Mutator& m);
Raised raise_out_of_memory(Mutator& m, std::string_view what);

// Runs before an OutOfMemoryError with one of the three messages above is thrown.
using OutOfMemoryHook = void (*)(Mutator& m, std::string_view what);
inline constinit OutOfMemoryHook on_out_of_memory = nullptr;

Raised raise_class_cast(Mutator& m, Class& from, Class& to);

// Once, at start-up. Until then, raising anything ends the process with a message.
Result<void> prepare_exceptions(Mutator& m);

// For a failure that comes before exceptions can be made.
[[noreturn]] void give_up_starting(std::string_view type, std::string_view message);

}  // namespace hearth
