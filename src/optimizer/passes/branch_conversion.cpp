#include <algorithm>

#include "optimizer/passes/loops.h"
#include "optimizer/passes/passes.h"

namespace hearth::opt {
namespace {

constexpr int kMaxArmNodes = 3;
constexpr size_t kMaxSelects = 3;
constexpr int kMaxNesting = 3;
// A branch that goes one way more often than this is predicted, and cheaper than waiting for both sides.
constexpr float kLeastShare = 0.15F;
// In a loop that the vectorizer may take, any branch is in its way.
constexpr float kLeastShareInVectorLoop = 0.002F;

bool is_cheap(const Node& node) {
  const bool is_arithmetic = node.op >= Op::kAdd && node.op <= Op::kSelect && node.op != Op::kDiv &&
                             node.op != Op::kRem && node.op != Op::kSqrt;
  return is_arithmetic && (node.op != Op::kSelect || node.condition < Condition::kExactClass);
}

bool is_convertible_arm(const Block& arm) {
  if (arm.terminator()->op != Op::kGoto) return false;
  int cost = 0;
  for (const Node* node : std::span(arm.nodes).first(arm.nodes.size() - 1)) {
    if (node->op == Op::kCheckpoint || node->op == Op::kRefine) continue;
    if (!is_cheap(*node) || ++cost > kMaxArmNodes) return false;
  }
  return true;
}

bool may_become_vector_loop(const Graph& graph, const Loop* loop) {
  constexpr size_t kMaxBlocks = 12;
  if (loop == nullptr || !loop->is_innermost || graph.blocks_of(*loop).size() > kMaxBlocks || !as_counted(*loop))
    return false;
  return std::ranges::all_of(graph.blocks_of(*loop), [](const Block* block) {
    return std::ranges::none_of(
        block->nodes, [](const Node* node) { return node->has(kWritesEverything) || node->op == Op::kGuard; });
  });
}

bool convert(Graph& graph, Block* block) {
  const Node* branch = block->terminator();
  if (branch->op != Op::kBranch) return false;
  Block* arms[] = {block->successors[0], block->successors[1]};
  if (!is_convertible_arm(*arms[0]) || !is_convertible_arm(*arms[1]) ||
      arms[0]->successors[0] != arms[1]->successors[0])
    return false;
  Block* merge = arms[0]->successors[0];
  const size_t edges[] = {merge->index_of_predecessor(arms[0]), merge->index_of_predecessor(arms[1])};
  size_t selects = 0;
  bool only_constants = true;
  for (const Node* phi : merge->phis) {
    if (phi->input(edges[0]) == phi->input(edges[1])) continue;
    if (phi->type == Type::kRef || ++selects > kMaxSelects) return false;
    only_constants &=
        phi->input(edges[0])->is_constant() && phi->input(edges[1])->is_constant() && is_integer(phi->type);
  }
  const float share = std::min(arms[0]->frequency, arms[1]->frequency) / (arms[0]->frequency + arms[1]->frequency);
  if (!(only_constants && selects <= 1) && share < kLeastShare &&
      (share < kLeastShareInVectorLoop || !may_become_vector_loop(graph, block->loop))) {
    return false;
  }

  for (Block* arm : arms) {
    for (Node* node : arm->nodes) {
      if (node->op == Op::kRefine) node->replacement = node->input(0);
      if (node->has(kPure)) block->insert_before_terminator(node);
    }
    arm->nodes.erase(arm->nodes.begin(), arm->nodes.end() - 1);
  }
  for (Node* phi : merge->phis) {
    if (phi->input(edges[0]) == phi->input(edges[1])) continue;
    Node* select = graph.make(Op::kSelect, phi->type, Test::of(*branch), {phi->input(edges[0]), phi->input(edges[1])});
    block->insert_before_terminator(select);
    phi->input(edges[0]) = select;
  }
  graph.keep_only_successor(block, 0);
  return true;
}

}  // namespace

void convert_branches(Graph& graph) {
  for (int round = 0; round < kMaxNesting; ++round) {
    bool changed = false;
    for (Block* block : graph.blocks) changed |= convert(graph, block);
    if (!changed) return;
    order_blocks(graph);
    apply_replacements(graph);
  }
}

}  // namespace hearth::opt
