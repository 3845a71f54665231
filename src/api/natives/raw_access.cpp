#include "api/natives/raw_access.h"

#include <csignal>

#include "runtime/exceptions.h"
#include "runtime/fault_guard.h"
#include "runtime/kernels/copy.h"
#include "tiering/execution.h"
#include "vm/signals.h"
#include "x64/faulting_access.h"

namespace hearth {
namespace {

// Generated code touches mapped files only for Unsafe. It goes on past the access, and throws at its next poll.
bool recover(void* /*fault_address*/, ucontext_t& context) {
  if (open_fault_guard != nullptr) {
    pthread_sigmask(SIG_SETMASK, &context.uc_sigmask, nullptr);
    __builtin_longjmp(*open_fault_guard, 1);
  }
  const uint8_t* instruction = faulting_instruction(context);
  if (!(is_generated_code(instruction) || kernels::is_in_move_few(instruction)) || !skip_faulting_access(context))
    return false;
  Thread::current()->request(kUnsafeFaultRequest);
  return true;
}

}  // namespace

Result<void> run_guarded(Mutator& m, FunctionRef<void()> access) {
  if (survives_faults(access)) return {};
  return raise(m, Known::kInternalError, "a fault occurred in an unsafe memory access operation");
}

void install_bus_error_recovery() { recover_from_bus_error = recover; }

}  // namespace hearth
