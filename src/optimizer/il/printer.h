#pragma once

// The text form has a line for each block and each node, with each state before its first use:
//   b2: frequency=10 b1 b3                             and then its predecessors
//     v7:i32 = guard.ult v4, v5 trap=Exception state=v6 at=a/B.f(I)V@12
//     branch.lt v4, 100 b3 b4                          and then its successors
// Constants stand in place: 1 1L 1f 1d null, a NaN's bits as f#7fc00000, class<a/B>, mirror<a/B>, object#0<a/B>;
// _ is a dead slot. Attributes that are zero are left out.

#include <string>

#include "optimizer/il/graph.h"

namespace hearth::opt {

enum class Numbering {
  kById,     // A node keeps its name from pass to pass.
  kInOrder,  // Equal graphs give equal text.
};

std::string to_text(const Graph& graph, Numbering numbering = Numbering::kById);

}  // namespace hearth::opt
