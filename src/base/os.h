// Clocks, and how much of the machine this process may use. Files are in files.h.
#pragma once

#include <pthread.h>

#include <cstddef>
#include <cstdint>

namespace hearth {

inline constexpr size_t kPageSize = 4096;  // Linux on x86-64 has no other base page size.

int64_t monotonic_nanos();
int64_t wall_clock_nanos();  // Since 1970, UTC.
inline int64_t wall_clock_millis() { return wall_clock_nanos() / 1'000'000; }

// Since the VM's library was loaded.
int64_t uptime_nanos();

int64_t process_cpu_nanos();
int64_t thread_cpu_nanos();
int64_t thread_cpu_nanos(pthread_t thread);  // The thread must not have been joined, or have ended detached.
int64_t thread_user_cpu_nanos(pthread_t thread);

// By -XX:ActiveProcessorCount, or else the affinity mask and the container's quota. At least 1.
int available_processors();

// The container's quota in processors, or 0 if there is none.
double processor_quota();

// The machine's memory, or the container's limit if that is less.
uint64_t physical_memory();
uint64_t free_physical_memory();

}  // namespace hearth
