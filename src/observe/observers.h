// Connects the logs and reports that the options ask for to the event table.
#pragma once

#include <cstdint>

namespace hearth {

// Call once, after the heap is reserved and before any class is loaded.
// Returns false, with a message on standard error, if a log file cannot be opened.
[[nodiscard]] bool start_observers(uintptr_t heap_end);

// Call when the VM is ready to run the program.
void note_end_of_startup();

// Call on every way out of the VM: prints the reports that are due at exit. Only the first call counts.
void stop_observers();

// ClassLoadingMXBean.setVerbose and MemoryMXBean.setVerbose.
void set_verbose_class(bool on);
void set_verbose_gc(bool on);

}  // namespace hearth
