#pragma once

#include <string>

#include "optimizer/il/graph.h"

namespace hearth::opt {

// The text form: a line for each block and each node, with each state before its first use.
std::string to_text(const Graph& graph);

}  // namespace hearth::opt
