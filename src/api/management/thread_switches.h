#pragma once

#include <atomic>

namespace hearth::management {

// ThreadMXBean's switches. The VM always keeps the figures; a switch only says whether they are reported.
inline constinit std::atomic<bool> reports_contention = false;
inline constinit std::atomic<bool> reports_cpu_time = true;
inline constinit std::atomic<bool> reports_allocation = true;

}  // namespace hearth::management
