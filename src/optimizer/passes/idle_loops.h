#pragma once

#include "optimizer/il/graph.h"

namespace hearth::opt {

// A pass as those of passes.h: computes the outcome of a loop that only counts.
void skip_idle_loops(Graph& graph);

}  // namespace hearth::opt
