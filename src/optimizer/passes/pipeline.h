#pragma once

#include <string>

#include "base/jit_options.h"
#include "optimizer/il/graph.h"
#include "optimizer/phase_clock.h"

namespace hearth::opt {

// Whether the IL is checked after each pass, and then the register allocation. A flaw ends the VM.
bool verifies_itself();

// Runs the level's passes, the last of which is lowering. `trace`, unless null, gets the IL after each. Stops early,
// and returns false, if that takes more time or memory than a compilation is allowed.
bool run_passes(Graph& graph, OptLevel level, std::string* trace, PhaseClock& clock);

}  // namespace hearth::opt
