#pragma once

#include <string>

#include "optimizer/il/graph.h"

namespace hearth::opt {

// The first way in which an ordered graph breaks the rules of graph.h and ops.def; empty if there is none.
std::string find_flaw(const Graph& graph);

}  // namespace hearth::opt
