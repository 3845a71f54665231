#pragma once

// Replaces the optimized frame that made the thread's exit frame by the interpreter frames that it stands for.

#include "codecache/body.h"
#include "runtime/unwinding.h"
#include "thread/thread.h"

namespace hearth {

// What `code_map.unpack_frames` is given: it pushes `slots` and then goes on with the other three.
struct UnpackedFrames {
  Slot result;
  FrameLink* frame;
  const uint8_t* address;
  const Slot* slots;
  const Slot* slots_end;
};

// Resumes as the frame's state says. A call's result is in the saved registers.
Continuation deoptimize(Mutator& m);
// For a frame in a call that has thrown.
Continuation deoptimize_and_throw(Mutator& m, Handle exception);

// Told of each trap before the frame is replaced; it must not collect. The body is null if it has been freed.
using TrapObserver = void (*)(Trap trap, Method& method, uint32_t bci, const Body* body);
inline constinit TrapObserver on_trap = nullptr;

namespace slow_path {

// The calls of optimized code, from a RegisterFrame. Whatever would throw deoptimizes instead, and the interpreter
// does it again. A stack pointer of zero means: return.
Continuation trap(Mutator& m);
Continuation allocate_instance(Mutator& m, Slot cls);
Continuation allocate_array(Mutator& m, Slot cls, Slot length);
Continuation allocate_multi_array(Mutator& m, Slot cls, Slot lengths);
Continuation lock(Mutator& m, Slot object);

}  // namespace slow_path
}  // namespace hearth
