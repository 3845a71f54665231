#pragma once

// Access to memory outside the heap, where a truncated mapped file raises SIGBUS.

#include <atomic>

namespace hearth {

// The compiler's own setjmp stores three words; the C library's costs more than a short copy.
using FaultGuard = void* [5];
inline constinit thread_local FaultGuard* open_fault_guard = nullptr;

// False if `access` faulted. It is then abandoned without unwinding, so it must own nothing.
template <class Access>
bool survives_faults(const Access& access) {
  FaultGuard guard;
  if (__builtin_setjmp(guard) != 0) {
    open_fault_guard = nullptr;
    return false;
  }
  open_fault_guard = &guard;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  access();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  open_fault_guard = nullptr;
  return true;
}

}  // namespace hearth
