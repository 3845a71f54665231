#include "thread/signal_stack.h"

#include <csignal>
#include <cstddef>
#include <utility>

#include "base/bits.h"

namespace hearth {
namespace {

// For a crash report, and faults nested in it. Its pages are not touched until a signal comes.
constexpr size_t kSignalStackSize = 64 * kKiB;

constinit thread_local std::byte* signal_stack = nullptr;

}  // namespace

void add_signal_stack() {
  // Flight Recorder samples a thread with this one, which its creator may have blocked.
  sigset_t sampling;
  sigemptyset(&sampling);
  sigaddset(&sampling, SIGUSR2);
  pthread_sigmask(SIG_UNBLOCK, &sampling, nullptr);

  stack_t current{};
  if (sigaltstack(nullptr, &current) != 0 || (current.ss_flags & SS_DISABLE) == 0) return;
  signal_stack = new std::byte[kSignalStackSize];
  const stack_t ours{.ss_sp = signal_stack, .ss_flags = 0, .ss_size = kSignalStackSize};
  sigaltstack(&ours, nullptr);
}

void remove_signal_stack() {
  if (signal_stack == nullptr) return;
  const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
  stack_t current{};
  // Native code may have put its own in place since.
  if (sigaltstack(&none, &current) != 0) return;
  if (current.ss_sp != signal_stack) sigaltstack(&current, nullptr);
  delete[] std::exchange(signal_stack, nullptr);
}

}  // namespace hearth
