#pragma once

// How some of a loop's iterations can be done by vector code. They are always the next few, and each of them is one
// that would run to the end of the body: whatever else there is to do, such as leaving the loop, throwing or
// deoptimizing, is left to the scalar loop.

#include <optional>
#include <vector>

#include "optimizer/il/graph.h"
#include "optimizer/x64/vector_program.h"

namespace hearth::opt {

// The most iterations between two polls.
inline constexpr int64_t kVectorStripLength = 1 << 18;

// Blocks that are not in the graph yet.
struct VectorPlan {
  const VectorProgram* program;
  std::vector<Node*> before_loop;  // For the preheader.
  Block* measure;                  // Has a phi, without inputs, for each of the loop's. Computes `count`.
  Node* count;                     // The iterations that may be done; an i64.
  Block* launch;                   // Does them.
  Node* done;
  std::vector<Node*> results;  // For each of the loop's phis.
};

// For an innermost loop.
std::optional<VectorPlan> plan_vector_loop(Graph& graph, const Loop& loop);

}  // namespace hearth::opt
