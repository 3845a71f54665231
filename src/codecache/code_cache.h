#pragma once

// One private reservation holds the fixed code (stubs and the interpreter), which is outside the budget, and then
// ReservedCodeCacheSize bytes for bodies, so that any of them reaches a stub with a 32-bit displacement.
//
// A body is *installed* while its method's entry points at it, and *retired* once it no longer does. A retired body
// may still be running; the sweeper moves its frames to the interpreter and frees it.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/function_ref.h"
#include "codecache/body.h"

namespace hearth {

bool reserve_code_cache(size_t budget);

const uint8_t* install_fixed_code(const RelocatableCode& code);
Symbol symbol_of_fixed_code(const uint8_t* address);
bool in_fixed_code(const void* pc);

// Copies, patches and publishes a body, and retires the one that it replaces. Null if there is no room.
// The result, like any Body*, may be freed at the next safepoint.
const Body* install_body(CompiledMethod& compiled);
// If calls entered it, the next one binds the method afresh.
void retire_body(const Body& body);
// The method's installed loop body that has this entry, or null.
const Body* find_loop_body(Method& method, uint32_t bci);
// Points a method that has no body at fixed code.
void set_entry_unless_compiled(Method& method, const void* entry);

// Null if `pc` is in no body. Takes no lock, so a signal handler may call it.
const Body* find_body(const uint8_t* pc);

// For the sweeper, in a stopped world.
void retire_bodies_if(FunctionRef<bool(const Body&)> matches);
// Hands over the safepoint tables of those that it frees.
void free_retired_bodies(std::vector<OwnedSafepointTable>& tables);

struct CodeCacheUsage {
  size_t capacity;
  size_t used;
  size_t peak_used;
  size_t retired;  // Part of `used`.
  size_t committed;
  size_t side_tables;
  size_t fixed_code;
};
CodeCacheUsage code_cache_usage();

}  // namespace hearth
