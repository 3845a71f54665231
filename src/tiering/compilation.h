#pragma once

#include <cstdint>

#include "model/method.h"
#include "thread/thread.h"

namespace hearth {

// Compiles a method to cold code, or a native method to a wrapper, and installs that. False if there is no room.
bool compile_and_install(Mutator& m, Method& method, bool profiles);

}  // namespace hearth
