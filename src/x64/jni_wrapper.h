#pragma once

#include "codecache/body.h"
#include "model/method.h"

namespace hearth::x64 {

// Code that marshals one native method's arguments and jumps to the fixed stub, so it is never on a stack.
// The method is not synchronized.
CompiledMethod compile_jni_wrapper(Method& method);

}  // namespace hearth::x64
