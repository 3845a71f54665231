#pragma once

#include <cstdint>
#include <string_view>

#include "model/method.h"
#include "runtime/unwinding.h"
#include "thread/frame.h"
#include "thread/thread.h"

namespace hearth::x64 {

enum class Stub : uint8_t {
#define STUB(name) k##name,
#include "x64/stubs.def"
#undef STUB
  kCount
};

// How the stubs reach the tiering policy. Either may leave an exception pending.
struct TieringHooks {
  // Before a call enters its method: checks the stack, polls, binds and counts. The call then starts over.
  void (*on_entry)(Mutator& m, ExitFrame& call, uintptr_t lowest_address);
  // A stack pointer of zero means: return to the loop.
  Continuation (*on_loop)(Mutator& m);
  Continuation (*on_optimized_poll)(Mutator& m);
};

void generate_stubs(const TieringHooks& hooks);

inline constinit const uint8_t* stub_addresses[raw(Stub::kCount)] = {};
inline const uint8_t* address_of(Stub stub) { return stub_addresses[raw(stub)]; }
using hearth::address_of;

// The stub that `pc`, which is in fixed code, lies in or most closely follows.
std::string_view name_of_stub_at(const void* pc);

// The entry of a signature-polymorphic primitive.
const uint8_t* method_handle_entry(const Method& primitive);
// The entry of a library method that has a stub of its own, or null. Its VmNative, if it needs one, is bound.
const uint8_t* intrinsic_entry(Method& method);

}  // namespace hearth::x64
