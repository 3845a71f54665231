#pragma once

#include <ucontext.h>

#include <string_view>

#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// Faults, SIGABRT, SIGPIPE and SIGXFSZ. Before any Java code runs.
void install_signal_handlers();
// Starts the thread that runs Java's handlers, answers SIGQUIT, and publishes the counters. Signals wait until then.
Result<void> start_signal_dispatcher(Mutator& m);

// Asked first on SIGQUIT. Returns true if the signal was not meant to get a thread dump.
using QuitSignalHook = bool (*)(Mutator& m);
inline constinit QuitSignalHook claims_quit_signal = nullptr;

// Asked first on SIGBUS. Returns true if the thread may go on.
using BusErrorHook = bool (*)(void* fault_address, ucontext_t& context);
inline constinit BusErrorHook recover_from_bus_error = nullptr;

// JVM_FindSignal, JVM_RegisterSignal and JVM_RaiseSignal.
int find_signal(std::string_view name);
void* register_signal(int signal, void* handler);
bool raise_signal(int signal);

}  // namespace hearth
