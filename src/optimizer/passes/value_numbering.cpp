#include <algorithm>

#include "optimizer/il/reducer.h"
#include "optimizer/passes/loops.h"
#include "optimizer/passes/passes.h"

namespace hearth::opt {
namespace {

// Says whether the block can still be reached.
bool drop_dead_edges(const Reducer& reducer, Block* block) {
  if (block->is_loop_header()) return !block->predecessors.empty() && reducer.has_entered(block->predecessors[0]);
  for (size_t index = block->predecessors.size(); index-- > 0;) {
    if (!reducer.has_entered(block->predecessors[index])) Graph::remove_predecessor(block, block->predecessors[index]);
  }
  return !block->predecessors.empty();
}

std::optional<size_t> decided_successor(Reducer& reducer, Node* terminator) {
  if (terminator->op == Op::kBranch) {
    Test test = Test::of(*terminator);
    const std::optional<bool> holds = reducer.decide(test);
    terminator->condition = test.condition;
    terminator->input(0) = test.left;
    terminator->input(1) = test.right;
    return holds ? std::optional<size_t>(*holds ? 0 : 1) : std::nullopt;
  }
  if (terminator->op != Op::kSwitch || !base_of(terminator->input(0))->is_constant()) return std::nullopt;
  const auto cases = static_cast<const SwitchTable*>(terminator->subject)->cases;
  const auto found = std::ranges::find(cases, base_of(terminator->input(0))->integer(), &SwitchTable::Case::key);
  return found != cases.end() ? found->successor : terminator->block->successors.size() - 1;
}

}  // namespace

void number_values(Graph& graph) {
  Reducer reducer(graph);
  const auto replace = [](Node* node, Node* by) { node->replacement = by != node ? by : nullptr; };
  std::vector<Node*> nodes;
  for (Block* block : graph.blocks) {
    if (block != graph.blocks[0] && !drop_dead_edges(reducer, block)) continue;
    const LocationSet written = block->is_loop_header() ? locations_written_in(graph, *block->loop) : 0;
    nodes.assign(block->nodes.begin(), block->nodes.end());
    block->nodes.clear();
    reducer.enter(block, written);
    for (Node* phi : block->phis) replace(phi, reducer.reduce_phi(phi));
    for (Node* node : nodes) replace(node, reducer.add(node));
    if (const std::optional<size_t> successor = decided_successor(reducer, block->terminator())) {
      graph.keep_only_successor(block, *successor);
    }
  }
  order_blocks(graph);
  apply_replacements(graph);
}

}  // namespace hearth::opt
