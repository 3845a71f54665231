#pragma once

// For the passes that put a faster copy of a loop before it.

#include <map>

#include "optimizer/il/graph.h"

namespace hearth::opt {

// What stands for a value in the copy, as `copies` says. A state is copied, and added to `copies`.
Node* substitute(Graph& graph, Node* node, std::map<const Node*, Node*>& copies);
void end_with_branch(Graph& graph, Block* from, const Test& test, Block* taken, Block* other);

}  // namespace hearth::opt
