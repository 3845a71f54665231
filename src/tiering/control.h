#pragma once

// Steering the tiers by hand, in HotSpot's numbers: 0 is the interpreter, 1 cold code, 3 cold code that profiles, and
// 4 optimized code. Asked for, 2 means 3, and -1 any.

#include <cstddef>
#include <cstdint>
#include <optional>

#include "codecache/body.h"
#include "thread/thread.h"

namespace hearth {

// What calls run, or what a loop can go on in; cold code serves both. Null if there is none.
const Body* installed_body(Method& method, bool for_loops);
int hotspot_level_of(const Body* body);
int hotspot_level_of(OptLevel level, bool is_profiling);

bool is_compilable(Method& method, int level, bool for_loops);
void bar_compilation(Method& method, int level, bool for_loops);
bool is_queued(Method& method);
// False if the level or the entry is not possible. Cold code cannot wait in a queue, so none is made while that is
// paused.
bool request_compilation(Mutator& m, Method& method, int level, std::optional<uint32_t> entry_bci);
// Forgets the method's counts, failures and bars.
void reset_tiering(Method& method);

// The current version of each. The caller is running, and `visit` takes no lock and does not collect.
void for_each_loaded_method(FunctionRef<void(Method&)> visit);
// After the directives have changed: lets the methods that were excluded count toward compilation again.
void reconsider_excluded_methods();

// Takes the bodies off every stack and frees them, and says how many there were.
int discard_bodies_if(Mutator& m, FunctionRef<bool(const Body&)> matches);
// Makes every optimized frame deoptimize when control returns to it, and says how many there are.
int deoptimize_frames(Mutator& m, bool discards_code);

}  // namespace hearth
