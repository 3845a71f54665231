#pragma once

#include <string>
#include <string_view>

#include "thread/thread.h"

namespace hearth::attach {

// The reply to any bytes at all: a status, a newline and text. Leaves no exception pending.
std::string answer(Mutator& m, std::string_view request);

}  // namespace hearth::attach
