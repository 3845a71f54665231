#include "optimizer/passes/passes.h"

namespace hearth::opt {

void remove_dead_code(Graph& graph) {
  const SideTable<bool> live(graph.arena, graph.node_count());
  std::vector<const Node*> work;
  const auto mark = [&](const Node* node) {
    if (node != nullptr && !std::exchange(live[node], true)) work.push_back(node);
  };
  for (const Block* block : graph.blocks) {
    for (const Node* node : block->nodes) {
      if (node->has(kRequired) || node->is(Node::kChecksNull) || node->is(Node::kVolatile)) mark(node);
    }
  }
  while (!work.empty()) {
    const Node* node = work.back();
    work.pop_back();
    for (const Node* input : node->inputs()) mark(input);
    mark(node->state);
  }
  for (Block* block : graph.blocks) {
    for (List<Node*>* list : {&block->phis, &block->nodes})
      std::erase_if(*list, [&](const Node* node) { return !live[node]; });
  }
}

}  // namespace hearth::opt
