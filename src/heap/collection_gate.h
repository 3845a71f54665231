#pragma once

#include <span>

#include "base/function_ref.h"
#include "thread/thread.h"

namespace hearth {

// Runs `collect` in a stopped world in which no thread is inside a JNI critical region; the caller is in none.
// If another thread is collecting, waits for it and returns false instead: it may have made the room that is needed.
bool try_with_movable_objects(Mutator& m, FunctionRef<void(std::span<Thread* const>)> collect);

// Odd from before a collection starts until it has ended. A thread in native code may read an object without entering
// the VM, if it finds the same even number before and after.
inline constinit std::atomic<uint32_t> collection_epoch = 0;

}  // namespace hearth
