// Stack traces, and the walks that find a caller.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/class.h"
#include "thread/result.h"
#include "thread/stack_walk.h"
#include "thread/thread.h"

namespace hearth {

// It keeps no version of a redefined class alive.
struct TraceFrame {
  static TraceFrame at(const Method& method, uint32_t bci);
  // What the frame ran, to which `bci` refers; null if that has been freed.
  Method* method_version() const;

  LowPtr<Method> method;  // Its identity.
  uint16_t bci;
  uint16_t serial : 15;                // Of its class's version.
  uint16_t is_below_hidden_frame : 1;  // Set only in the first frame of a Throwable.
};

// Whether stack traces leave the method out.
bool is_hidden_frame(const Method& method);

// Records the current stack in `backtrace` and `depth`, less the throwable's own constructors. Runs no Java code and
// raises nothing: without room in the heap, the throwable gets no trace.
void fill_in_stack_trace(Mutator& m, Handle throwable);
// A view into the heap, which dies as a Ref does. Empty if there is no trace.
std::span<const TraceFrame> frames_of_throwable(Ref throwable);

// The visible frames of the current thread or of a stopped one. The mirrors that keep their methods alive are appended
// to `keep_alive`. Never collects.
std::vector<TraceFrame> capture_frames(const Thread& thread, RootedVector& keep_alive, size_t max_depth = SIZE_MAX);

// Names are taken from `neighbour`, an element that has been filled, where they are the same.
Result<void> fill_stack_trace_element(Mutator& m, Handle element, TraceFrame frame, Handle neighbour = {});
// A StackTraceElement[]. The frames are not in the heap.
Result<Ref> new_stack_trace(Mutator& m, std::span<const TraceFrame> frames);
// "a.B.run(B.java:12)", or with a named module "a.B.run(app@1.0/B.java:12)", as in a thread dump.
std::string describe_frame(const Method& method, uint32_t bci);

// Method.invoke, its accessors and lambda forms, which never count as a caller.
bool is_reflection_frame(const Method& method);
// The class of the method that many frames down, not counting reflection frames; 0 is the innermost. Null if none.
Class* caller_class(const Thread& thread, int depth);
// Reflection.getCallerClass, called from that native method.
Result<Ref> caller_of_sensitive_method(Mutator& m);

}  // namespace hearth
