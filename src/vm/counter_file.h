// /tmp/hsperfdata_<user>/<pid>, through which jps finds a VM and jstat watches it.
//
// The signal dispatcher publishes the counters once a period. So start-up pays nothing, a run that is shorter than a
// period makes no file, and no thread of the application ever waits for the disk.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "vm/counters.h"

namespace hearth {

inline constexpr int64_t kCounterPeriodNanos = 50'000'000;

// Makes the file if need be, and brings it up to date. Returns its memory, which is private if the flags or the file
// system allow no file. The caller is safe.
std::span<uint8_t> publish_counters();
// Removes the file for good.
void withdraw_counters();

// One that Java code updates in place: a number if it has no units of text. `value` lives as long as the process.
void add_java_counter(std::string name, CounterKind kind, std::span<const uint8_t> value);

// The file of any VM that this user may read, by its process id here. Empty if there is none.
std::string find_counter_file(int process);

}  // namespace hearth
