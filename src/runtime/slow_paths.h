#pragma once

// What generated code calls, through the fixed stubs, when its own fast path does not apply. Each takes up to two
// operands as Slots. One that says nothing else leaves its result, or an exception, as a VmNative does.

#include <cstdint>

#include "model/slot.h"
#include "thread/frame.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// Serves the thread's requests.
Result<void> serve_poll(Mutator& m);

namespace slow_path {

// For the instruction at which the caller has stopped.
Slot link(Mutator& m);
Slot new_instance(Mutator& m);
Slot new_array(Mutator& m, Slot length);
Slot new_multi_array(Mutator& m);

// Replaces the frame's method with the one that its receiver selects.
void select(Mutator& m, ExitFrame& call);
Slot enter_monitor(Mutator& m, Slot object);

// These never collect and never raise; they say whether all is well.
bool exit_monitor(Thread& thread, Slot object, uint32_t frame_tag);
bool exit_method_monitors(Thread& thread, Slot method, uint32_t frame_tag);
void wake_successor(Thread& thread, Slot object);

// These always raise.
void throw_object(Mutator& m, Slot throwable);
void throw_null_pointer(Mutator& m);
void throw_division_by_zero(Mutator& m);
void throw_index_out_of_bounds(Mutator& m, Slot index, Slot array);
void throw_class_cast(Mutator& m, Slot object);
void throw_foreign_receiver(Mutator& m, Slot object);
void throw_array_store(Mutator& m, Slot object);
void throw_illegal_monitor_state(Mutator& m);

}  // namespace slow_path
}  // namespace hearth
