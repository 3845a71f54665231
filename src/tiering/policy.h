#pragma once

// When a method moves up: from the interpreter to cold code that profiles, and once its profile is mature to cold
// code that does not. Calls and loop iterations run down one counter in the method.

#include <cstdint>

#include "runtime/unwinding.h"
#include "thread/frame.h"
#include "thread/thread.h"

namespace hearth {

bool compiles_at_all();
// Until then every method is interpreted.
void enable_compilation();

// The hooks of x64/stubs.h.
void on_method_entry(Mutator& m, ExitFrame& call, uintptr_t lowest_address);
Continuation on_loop(Mutator& m);

}  // namespace hearth
