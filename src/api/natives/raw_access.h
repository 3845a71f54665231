// Access to memory outside the heap, where a truncated mapped file raises SIGBUS. Java sees an InternalError. The
// mapping is left as it is, so every later access fails too instead of reading zeros or losing a write.
#pragma once

#include "base/function_ref.h"
#include "model/object.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// As Unsafe names memory: a null base makes the offset an address.
inline void* unsafe_address(Ref base, int64_t offset) { return &base.field<uint8_t>(offset); }

// A fault abandons `access` without unwinding, so it must own nothing.
Result<void> run_guarded(Mutator& m, FunctionRef<void()> access);

// Spares the guard if all the memory is in the heap.
template <class Access>
Result<void> access_memory(Mutator& m, bool is_in_heap, const Access& access) {
  if (!is_in_heap) return run_guarded(m, access);
  access();
  return {};
}

void install_bus_error_recovery();

}  // namespace hearth
