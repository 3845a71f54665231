// The names of generated code, for Linux's perf.
#pragma once

#include <optional>
#include <string>

namespace hearth {

// Writes /tmp/perf-PID.map, which names the code as it lies now. Returns what went wrong, or nothing. The caller is
// running.
[[nodiscard]] std::optional<std::string> write_perf_map();

// Starts jit-PID.dump, which says when each piece of code came to each address. So `perf inject --jit` names a sample
// rightly even if the code has since moved, or given its room to other code. False, with a message on standard error,
// if the file cannot be created.
[[nodiscard]] bool start_jit_dump();

}  // namespace hearth
