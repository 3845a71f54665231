#pragma once

// When a method moves between tiers.
//
// Calls and loop iterations run down a counter in the method: first in the interpreter, which leads to cold code,
// and then in cold code, which profiles, until the profile is mature and the optimizer is asked for `warm` code, or
// for `hot` code if the method spends its time in loops. Optimized code does not count; timer samples take it from
// warm to hot. A failed speculation discards the code, and the method profiles again for longer each time.

#include <cstdint>
#include <optional>

#include "codecache/body.h"
#include "runtime/unwinding.h"
#include "thread/frame.h"
#include "thread/thread.h"

namespace hearth {

bool compiles_at_all();
// Otherwise the interpreter profiles, and the optimizer compiles straight from that.
bool has_cold_tier();
OptLevel highest_level();
// Until then every method is interpreted.
void enable_compilation();

// For tiering/control.h: whether the options and the method's past allow cold or optimized code, for calls or for a
// loop.
bool can_compile(Method& method, bool optimizes, bool is_loop);
// At the highest level, whatever the counts say. False if that is not allowed.
bool request_optimized_code(Mutator& m, Method& method, std::optional<uint32_t> entry_bci);

// If a directive had kept the method from a compiler, and no longer does, puts it on its way there.
void reconsider(Method& method);

// The hooks of x64/stubs.h.
void on_method_entry(Mutator& m, ExitFrame& call, uintptr_t lowest_address);
Continuation on_loop(Mutator& m);
Continuation on_optimized_poll(Mutator& m);
// The hook of runtime/deoptimization.h.
void respond_to_trap(Trap trap, Method& method, uint32_t bci, const Body* body);

}  // namespace hearth
