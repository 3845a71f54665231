#pragma once

#include <ucontext.h>

#include <csignal>

namespace hearth {

// From a signal handler: writes the report, says where on standard error, and ends the process by SIGABRT.
[[noreturn]] void report_crash_and_die(int signal, const siginfo_t& info, const ucontext_t& context);

}  // namespace hearth
