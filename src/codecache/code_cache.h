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

inline constexpr size_t kFixedCodeCapacity = 512 * kKiB;

bool reserve_code_cache(size_t budget);

const uint8_t* install_fixed_code(const RelocatableCode& code);
Symbol symbol_of_fixed_code(const uint8_t* address);
bool in_fixed_code(const void* pc);

// Copies, patches and publishes a body, and retires the one that it replaces. Null if there is no room.
// The result, like any Body*, may be freed at the next safepoint.
const Body* install_body(CompiledMethod& compiled);
// If calls entered it, the next one binds the method afresh. The cause is for people: see the event Retired.
void retire_body(const Body& body, std::string_view cause);
// The method's installed loop body that has this entry, or null.
const Body* find_loop_body(Method& method, uint32_t bci);
// Points a method that has no body at fixed code.
void set_entry_unless_compiled(Method& method, const void* entry);

// Null if `pc` is in no body. Takes no lock, so a signal handler may call it.
const Body* find_body(const uint8_t* pc);

// The bytes that a body of this much code takes from the budget.
size_t footprint_of(size_t code_size);
// Each installed body, under the cache's lock.
void for_each_body(FunctionRef<void(const Body&)> visit);
// The retired ones too.
void for_each_unfreed_body(FunctionRef<void(const Body&)> visit);
// Puts `entry` before every body that calls enter, having first shown the body to `prepare`; and takes it away again.
void intercept_calls(const void* entry, FunctionRef<void(const Body&)> prepare);
void stop_intercepting_calls(Method& method);

// For the sweeper, in a stopped world.
void retire_bodies_if(std::string_view cause, FunctionRef<bool(const Body&)> matches);
// Hands over the safepoint tables of those that it frees.
void free_retired_bodies(std::vector<OwnedSafepointTable>& tables);
// Slides the bodies together. Return addresses are the caller's concern.
void compact_bodies();

// Room that WhiteBox takes from the budget, with no code in it, and that the reports count in a segment.
enum class Segment : uint8_t { kNonProfiled, kProfiled, kNonMethod };
struct HeldRoom {
  uint32_t start;
  uint32_t size;
  Segment segment;
};
// Null if there is no room; nothing is evicted for it.
const HeldRoom* hold_room(size_t code_size, Segment segment);
// Does nothing unless `room` is held.
void release_room(const HeldRoom* room);
void for_each_held_room(FunctionRef<void(const HeldRoom&)> visit);

struct CodeCacheUsage {
  size_t capacity = 0;
  // Footprints. A retired body counts until it is freed.
  size_t used = 0;
  size_t retired = 0;
  size_t profiled = 0;   // Of cold code that profiles.
  size_t optimized = 0;  // Of installed warm and hot code.
  size_t held = 0;
  size_t non_method = 0;  // Of held room.
  size_t committed = 0;
  size_t side_tables = 0;
  size_t fixed_code = 0;
  size_t bodies = 0;
  size_t profiled_bodies = 0;
  size_t reclaimed_bodies = 0;
  size_t reclaimed_bytes = 0;
  const uint8_t* start = nullptr;
  const uint8_t* fixed_start = nullptr;
};
CodeCacheUsage code_cache_usage();

}  // namespace hearth
