#pragma once

#include <string>

#include "base/options.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth::commands {

// Runs Agent_OnAttach, and returns the line with its result that tools expect.
Result<std::string> attach_agent(Mutator& m, const Options::Agent& agent);

// For -XX:+ManagementServer.
Result<void> start_management_agent(Mutator& m);

}  // namespace hearth::commands
