#pragma once

#include <cstdint>
#include <vector>

#include "optimizer/il/graph.h"

namespace hearth::opt {

// The order in which blocks are allocated and emitted: reverse postorder, with the paths that begin with an unlikely
// edge put off. Each block still comes after its dominator and after one of its predecessors.
struct Layout {
  std::vector<Block*> blocks;
  std::vector<uint32_t> remoteness;  // By block index: 0 on the main path.
};

Layout lay_out(const Graph& graph);

}  // namespace hearth::opt
