#pragma once

#include <string>

#include "thread/result.h"
#include "thread/thread.h"

namespace hearth::commands {

// As Properties.store writes them.
Result<std::string> stored_system_properties(Mutator& m);
Result<std::string> stored_agent_properties(Mutator& m);

}  // namespace hearth::commands
