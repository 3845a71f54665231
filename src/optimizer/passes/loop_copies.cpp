#include "optimizer/passes/loop_copies.h"

namespace hearth::opt {

Node* substitute(Graph& graph, Node* node, std::map<const Node*, Node*>& copies) {
  if (node == nullptr) return nullptr;
  node = base_of(node);
  if (const auto known = copies.find(node); known != copies.end()) return known->second;
  if (!node->has(kFloating) || node->op < Op::kFrameState) return node;
  Node* copy = copies[node] = graph.clone(*node);
  for (Node*& input : copy->inputs()) input = substitute(graph, input, copies);
  copy->state = substitute(graph, node->state, copies);
  return copy;
}

void end_with_branch(Graph& graph, Block* from, const Test& test, Block* taken, Block* other) {
  Graph::append(from, graph.make(Op::kBranch, Type::kVoid, test));
  Graph::link(from, taken);
  Graph::link(from, other);
}

}  // namespace hearth::opt
