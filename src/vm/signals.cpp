#include "vm/signals.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/files.h"
#include "base/options.h"
#include "base/text.h"
#include "runtime/java_threads.h"
#include "runtime/upcalls.h"
#include "tiering/execution.h"
#include "vm/counter_file.h"
#include "vm/crash_report.h"
#include "vm/thread_dump.h"

namespace hearth {
namespace {

constexpr std::array kFatalSignals = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
// What Signal.handle0 passes for "run the Java handler".
constexpr uintptr_t kJavaHandler = 2;
constexpr uintptr_t kRefused = UINTPTR_MAX;

std::array<struct sigaction, kFatalSignals.size()> earlier_actions;
std::array<std::atomic<uint32_t>, NSIG> pending;
std::atomic<uint32_t> arrivals;

bool is_function(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void on_fatal_signal(int signal, siginfo_t* info, void* raw_context) {
  auto& context = *static_cast<ucontext_t*>(raw_context);
  const bool is_fault = info->si_code > 0;
  if (is_fault && signal == SIGSEGV && redirect_null_access(address_of(info->si_addr), context)) return;
  if (is_fault && signal == SIGBUS && recover_from_bus_error != nullptr &&
      recover_from_bus_error(info->si_addr, context))
    return;
  // The program that embeds the VM may use faults of its own.
  const struct sigaction& earlier = earlier_actions[std::ranges::find(kFatalSignals, signal) - kFatalSignals.begin()];
  if (!is_function(earlier)) report_crash_and_die(signal, *info, context);
  if ((earlier.sa_flags & SA_SIGINFO) != 0) return earlier.sa_sigaction(signal, info, raw_context);
  earlier.sa_handler(signal);
}

void queue_for_dispatcher(int signal) {
  const int saved_errno = errno;
  ++pending[signal];
  ++arrivals;
  futex_wake_one(arrivals);
  errno = saved_errno;
}

// Unlike SIG_IGN, a handler is not inherited by child processes.
void ignore_signal(int /*signal*/) {}

// SIG_ERR on failure.
sighandler_t set_handler(int signal, sighandler_t handler) {
  struct sigaction action{};
  struct sigaction earlier{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  return sigaction(signal, &action, &earlier) == 0 ? earlier.sa_handler : SIG_ERR;
}

struct sigaction action_of(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action;
}

bool is_shutdown_signal(int signal) { return signal == SIGHUP || signal == SIGINT || signal == SIGTERM; }

// Under -Xrs, or as under nohup.
bool is_left_alone(int signal) {
  return is_shutdown_signal(signal) && (options().reduce_signal_usage || action_of(signal).sa_handler == SIG_IGN);
}

void dispatch(Mutator& m, int signal) {
  static constinit KnownMethod method{Known::kSignal, "dispatch", "(I)V"};
  if (signal == SIGQUIT) {
    if (claims_quit_signal == nullptr || !claims_quit_signal(m)) print_data_dump(m);
  } else if (!upcall(m, method, signal).ok()) {
    write_fully(STDERR_FILENO,
                fmt::format("Hearth: {} was thrown while signal {} was being dispatched to its handler\n",
                            m.take_exception().cls().external_name(), signal));
  }
}

void run_dispatcher(Mutator& m) {
  const int64_t period = options().use_perf_data && !options().perf_disable_shared_mem ? kCounterPeriodNanos : kForever;
  for (;;) {
    const uint32_t seen = arrivals;
    for (int signal = 1; signal < NSIG; ++signal) {
      for (uint32_t count = pending[signal].exchange(0); count > 0; --count) dispatch(m, signal);
    }
    const Blocked blocked(m);
    while (!futex_wait(arrivals, seen, period)) publish_counters();
  }
}

}  // namespace

void install_signal_handlers() {
  sigset_t needed;
  sigemptyset(&needed);
  struct sigaction action{};
  action.sa_sigaction = &on_fatal_signal;
  // A fault while the report is being written must reach the handler again.
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER | SA_ONSTACK;
  for (size_t i = 0; i < kFatalSignals.size(); ++i) {
    sigaction(kFatalSignals[i], &action, &earlier_actions[i]);
    sigaddset(&needed, kFatalSignals[i]);
  }
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (!is_function(action_of(signal))) set_handler(signal, &ignore_signal);
  }
  if (!options().reduce_signal_usage) {
    set_handler(SIGQUIT, &queue_for_dispatcher);
    for (const int signal : {SIGQUIT, SIGHUP, SIGINT, SIGTERM}) sigaddset(&needed, signal);
  }
  // A parent may have left them blocked. Threads inherit the mask from this one.
  pthread_sigmask(SIG_UNBLOCK, &needed, nullptr);
}

Result<void> start_signal_dispatcher(Mutator& m) {
  return start_service_thread(m, "Signal Dispatcher", &run_dispatcher);
}

int find_signal(std::string_view name) {
  consume_prefix(name, "SIG");
  for (int signal = 1; signal < NSIG; ++signal) {
    const char* abbreviation = sigabbrev_np(signal);
    if (abbreviation != nullptr && name == abbreviation) return signal;
  }
  if (name == "IO") return SIGIO;
  if (name == "IOT") return SIGIOT;
  return name == "CLD" ? SIGCHLD : -1;
}

void* register_signal(int signal, void* handler) {
  const bool is_used_by_vm = signal == SIGSEGV || signal == SIGILL || signal == SIGFPE || signal == SIGQUIT;
  if (is_used_by_vm || (is_shutdown_signal(signal) && options().reduce_signal_usage))
    return reinterpret_cast<void*>(kRefused);
  if (is_left_alone(signal)) return reinterpret_cast<void*>(SIG_IGN);
  const sighandler_t earlier = set_handler(
      signal, address_of(handler) == kJavaHandler ? &queue_for_dispatcher : reinterpret_cast<sighandler_t>(handler));
  return earlier == &queue_for_dispatcher ? reinterpret_cast<void*>(kJavaHandler) : reinterpret_cast<void*>(earlier);
}

bool raise_signal(int signal) {
  if (is_left_alone(signal) || (signal == SIGQUIT && options().reduce_signal_usage)) return false;
  return ::raise(signal) == 0;
}

}  // namespace hearth
