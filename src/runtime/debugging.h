#pragma once

// What a debugger needs of running code.
//
// Only the interpreter stops. A method with a breakpoint or a watched field has Method::kDebugged and no compiled code.
// A thread that is being stepped is *traced*: its frames move to the interpreter, and since it keeps a request pending,
// each callee's prologue hands it over too. All other methods and threads stay in compiled code.
//
// An optimized frame becomes interpreter frames only when control returns to it, so changes to it wait until then.

#include <optional>
#include <span>

#include "model/class.h"
#include "runtime/unwinding.h"
#include "thread/safepoint.h"
#include "thread/stack_walk.h"

namespace hearth {

// Set before any code is generated. The interpreter then checks for stops, and optimized code keeps every local, every
// object and every athrow where a debugger can see it.
inline constinit bool is_debuggable = false;

// The bits of Thread::debugger_stops.
enum DebuggerStop : uint8_t { kStopAtNextInstruction = 1, kStopAtReturns = 2 };

// The current thread's top frame is the one in question. The listener may run Java code and collect.
class DebuggerListener {
 public:
  virtual void method_entered(Mutator& m, Method& method) = 0;
  virtual void stepped(Mutator& m, Method& method, uint32_t bci) = 0;
  // At an instruction that `set_stop` has marked.
  virtual void reached_stop(Mutator& m, Method& method, uint32_t bci) = 0;
  // `result` holds a reference in `object`, and is absent if an exception ends the method.
  virtual void method_exited(Mutator& m, Method& method, std::optional<Slot> result, Handle object) = 0;
  virtual void frame_popped(Mutator& m, const void* watcher, Method& method, bool by_exception) = 0;

  virtual bool wants_exceptions(const Thread& thread) = 0;
  // `catcher` is null if no frame catches it.
  virtual void exception_thrown(Mutator& m, Handle exception, Method* catcher, uint32_t handler_bci) = 0;
  virtual void exception_caught(Mutator& m, Handle exception, Method& catcher, uint32_t handler_bci) = 0;

 protected:
  ~DebuggerListener() = default;
};
inline constinit DebuggerListener* debugger_listener = nullptr;

// Marks or unmarks an instruction. The world is stopped; `apply_stops` follows before it starts again.
void set_stop(Method& method, uint32_t bci, bool stops);
void apply_stops(const StoppedWorld& world);

// In each of these the thread is the current one, or is stopped.
void set_tracing(Thread& thread, bool steps, bool reports_calls);
// False if `watcher` has already asked for this frame.
bool watch_frame(Thread& thread, const FrameCursor& frame, const void* watcher);
// Of a frame that has bytecode; `slot` holds the value, and the caller has checked its type.
Slot read_local(Thread& thread, const FrameCursor& frame, uint32_t slot);
void write_local(Thread& thread, const FrameCursor& frame, uint32_t slot, Slot value, bool is_reference);
// Once the thread goes on, its top frame returns this value; or is dropped, and its caller makes the call again.
// False if the frames do not allow that.
bool return_early(Thread& thread, Slot value);
bool pop_frame(Thread& thread);
void end_debugging(Thread& thread);

// Whether a loop of the current thread's top frame must stay in the interpreter.
bool must_stay_interpreted(const Thread& thread);
// After the tiering policy has seen a call. Skips it if the caller is to end early, and otherwise, if `may_interpret`,
// sends that of a traced thread to the interpreter.
void trace_call(Mutator& m, ExitFrame& call, bool may_interpret);
// The interpreter's entries for that. The first takes the method from Thread::traced_callee; the second just returns.
inline constinit const uint8_t* traced_entry = nullptr;
inline constinit const uint8_t* skipping_entry = nullptr;

// For the native method that is the top frame of a traced thread. An exception may be pending at its exit.
void report_native_entry(Mutator& m);
void report_native_exit(Mutator& m, Slot result);
// What a debuggable VM calls in place of a method's VmNative.
Slot call_vm_native_visibly(Mutator& m, ExitFrame& frame);

// Steps are not reported while the VM runs Java code to link an instruction.
class HiddenSteps {
 public:
  explicit HiddenSteps(Thread& thread);
  HiddenSteps(const HiddenSteps&) = delete;
  HiddenSteps& operator=(const HiddenSteps&) = delete;
  ~HiddenSteps();

 private:
  DebuggedThread* state_;
};

// For deoptimization: `frames` are about to stand for the first one, and `slots` fill the stack below that.
void adopt_deoptimized_frames(Thread& thread, std::span<FrameLink* const> frames, std::span<Slot> slots);
// For unwinding, if the VM is debuggable. The first says whether the debugger follows this exception; every optimized
// frame with a handler for it must then be deoptimized, and so must any frame that `is_observed`.
bool report_throw(Mutator& m, Handle exception);
bool is_observed(const Thread& thread, const PhysicalFrame& frame);
void report_catch(Mutator& m, Handle exception, Method& method, uint32_t handler_bci);
void report_unwound_frame(Mutator& m);

namespace slow_path {
// A stack pointer of zero means: run the instruction.
Continuation stop_for_debugger(Mutator& m);
}  // namespace slow_path

}  // namespace hearth
