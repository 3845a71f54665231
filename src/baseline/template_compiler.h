#pragma once

#include <string>

#include "codecache/body.h"
#include "model/method.h"

namespace hearth {

// Compiles a method that has bytecode to `cold` code, in one pass on the calling thread. It loads no class, never
// collects and cannot fail. Profiling code also runs down Method::counter. `trace`, unless null, gets each
// instruction with the operand stack before it.
CompiledMethod compile_cold(Method& method, bool profiles, std::string* trace);

}  // namespace hearth
