#pragma once

// The outputs of -Xlog, which may change while the VM runs.

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/log_options.h"

namespace hearth {

// False, with a message on standard error, if a file cannot be opened.
[[nodiscard]] bool start_log_outputs();
void finish_log_outputs();

// Applies what would follow "-Xlog:". An output that is open keeps its decorators and rotation. Returns what is wrong,
// or nothing. The caller is running.
[[nodiscard]] std::optional<std::string> configure_logs(std::string_view text);
// A line for each output, with its selections.
std::string describe_logs();

// Whether a selection sends the ordinary messages with these tags there.
bool is_on_standard_output(std::string_view tags);

// For messages that are no event's. Unless a selection says otherwise, warnings and errors go to standard output.
LogLevel log_level(std::string_view tags);
void write_log(std::string_view tags, LogLevel level, std::string_view message);

// For whoever keeps what log_level says.
using LogLevelListener = void (*)();
inline constinit std::atomic<LogLevelListener> on_log_levels_changed = nullptr;

}  // namespace hearth
