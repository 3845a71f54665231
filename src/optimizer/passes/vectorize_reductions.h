#pragma once

#include <optional>

#include "optimizer/passes/vectorize_body.h"

namespace hearth::opt {

// A phi that each iteration makes `op(phi * multiplier, operand)`, where the order of the operations does not matter.
struct Reduction {
  Node* phi;
  Op op;
  uint64_t multiplier;  // Other than 1 only for a sum.
  Node* operand;        // Flat.
};

std::optional<Reduction> as_reduction(Graph& graph, FlatBody& body, Node* phi);

}  // namespace hearth::opt
