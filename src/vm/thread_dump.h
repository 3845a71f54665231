#pragma once

#include <string>

#include "thread/thread.h"

namespace hearth {

// Every thread's stack and locks, and any deadlocks, in the form that tools parse from jstack.
std::string thread_dump(Mutator& m);

}  // namespace hearth
