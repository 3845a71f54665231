#pragma once

#include <cstddef>

namespace hearth {

// `name` has at most 15 characters. Starts a thread of the VM's own that lasts as long as the process. False if the
// system has none to give. Signals that are sent to the process go elsewhere; the thread's own faults still reach the
// crash report.
bool start_service_thread(const char* name, size_t stack_size, void (*run)());

}  // namespace hearth
