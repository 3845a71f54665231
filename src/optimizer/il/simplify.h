#pragma once

// Rules that need nothing but a node and its inputs.

#include <cstdint>
#include <optional>

#include "base/function_ref.h"
#include "optimizer/il/graph.h"

namespace hearth::opt {

// The least and greatest value of an integer, as far as its definition shows.
struct Range {
  int64_t low;
  int64_t high;
};
Range range_of(Node* node, int depth = 4);
Range range_of(BasicType type);

Node* mirror_constant(Graph& graph, const Class& cls);

// Places a new node, simplifying it in turn, and returns what stands for it.
using Emit = FunctionRef<Node*(Node*)>;

// An equal value that is cheaper, or the node itself, perhaps with its inputs in canonical order.
Node* simplify(Graph& graph, Node* node, Emit emit);

// An equivalent test with any constant on the right and no needless step in between.
Test canonical(Graph& graph, Test test);
// Whether a canonical test holds, if its operands' definitions and these facts about the left one decide it.
std::optional<bool> evaluate(const Test& test, const Facts& left_facts);

// What is known of the left operand where a test holds.
Facts refined_by(const Test& test, Facts facts);
// What holds for both.
Facts common_facts(const Facts& one, const Facts& other);

}  // namespace hearth::opt
