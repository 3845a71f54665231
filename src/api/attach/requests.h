#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "thread/thread.h"

namespace hearth::attach {

// A request is the protocol's version, an operation and three arguments, each with a NUL after it.
inline constexpr int kRequestFields = 5;
inline constexpr size_t kLongestRequest = 64 * 1024;

// The reply to any bytes at all: a status, a newline and text. Leaves no exception pending.
std::string answer(Mutator& m, std::string_view request);

}  // namespace hearth::attach
