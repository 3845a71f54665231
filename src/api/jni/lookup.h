#pragma once

#include "model/method.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// The function that implements a native method, by its short and then its long JNI name, in libjava or in the
// libraries of the method's loader. Raises UnsatisfiedLinkError if there is none.
Result<const void*> find_jni_function(Mutator& m, Method& method);
// What RegisterNatives binds: the method's current version, or the native method that agents have wrapped in it.
Method& native_behind(Method& method);

}  // namespace hearth
