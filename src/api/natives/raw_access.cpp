#include "api/natives/raw_access.h"

#include <csignal>

#include "runtime/exceptions.h"
#include "tiering/execution.h"
#include "vm/signals.h"
#include "x64/faulting_access.h"

namespace hearth {
namespace {

// The compiler's own setjmp stores three words; the C library's costs more than a short copy.
using Guard = void* [5];
thread_local Guard* open_guard = nullptr;

// Generated code touches mapped files only for Unsafe. It goes on past the access, and throws at its next poll.
bool recover(void* /*fault_address*/, ucontext_t& context) {
  if (open_guard != nullptr) {
    pthread_sigmask(SIG_SETMASK, &context.uc_sigmask, nullptr);
    __builtin_longjmp(*open_guard, 1);
  }
  if (!is_generated_code(faulting_instruction(context)) || !skip_faulting_access(context)) return false;
  Thread::current()->request(kUnsafeFaultRequest);
  return true;
}

}  // namespace

Result<void> run_guarded(Mutator& m, FunctionRef<void()> access) {
  Guard guard;
  if (__builtin_setjmp(guard) != 0) {
    open_guard = nullptr;
    return raise(m, Known::kInternalError, "a fault occurred in an unsafe memory access operation");
  }
  open_guard = &guard;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  access();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  open_guard = nullptr;
  return {};
}

void install_bus_error_recovery() { recover_from_bus_error = recover; }

}  // namespace hearth
