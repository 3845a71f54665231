#pragma once

#include "thread/frame.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// Gives a method that has no entry the one in fixed code that fits it. Says whether that is one which compiled code
// may replace: the interpreter's, or the general JNI stub.
Result<bool> bind_method(Mutator& m, ExitFrame& call);

}  // namespace hearth
