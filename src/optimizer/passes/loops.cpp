#include "optimizer/passes/loops.h"

#include <algorithm>

#include "optimizer/builder/vm_view.h"
#include "optimizer/il/simplify.h"

namespace hearth::opt {

LocationSet locations_written_in(const Graph& graph, const Loop& loop) {
  LocationSet written = 0;
  for (const Block* block : graph.blocks_of(loop)) {
    for (const Node* node : block->nodes) written |= node->written();
    if (written == kAllLocations) break;
  }
  return written;
}

bool calls_often(const Graph& graph, const Loop& loop, float share) {
  float calls = 0;
  for (const Block* block : graph.blocks_of(loop)) {
    if (std::ranges::any_of(block->nodes, [](const Node* node) { return node->has(kCalls); }))
      calls += block->frequency;
  }
  return calls > 0 && calls >= share * loop.header->frequency;
}

Node* make_entry_guard(Graph& graph, const Loop& loop, const Test& test, Trap trap, uint32_t allowed_failures) {
  const List<Node*>& nodes = loop.preheader()->nodes;
  const auto checkpoint =
      std::find_if(nodes.rbegin(), nodes.rend(), [](const Node* node) { return node->op == Op::kCheckpoint; });
  Node* state = (*checkpoint)->state;
  if (VmView::trap_count(*state->method, state->bci, trap) > allowed_failures) return nullptr;
  Node* guard = graph.make(Op::kGuard, test.left->type, test);
  guard->trap = trap;
  guard->method = state->method;
  guard->bci = state->bci;
  guard->state = state;
  return guard;
}

Node* add_to_preheader(Graph& graph, const Loop& loop, Node* node) {
  Node* simpler = simplify(graph, node, [&](Node* part) { return add_to_preheader(graph, loop, part); });
  if (simpler == node) loop.preheader()->insert_before_terminator(node);
  return simpler;
}

std::optional<int32_t> step_of(const Loop& loop, Node* value) {
  if (value->op != Op::kPhi || value->block != loop.header || value->type != Type::kI32) return std::nullopt;
  const Node* next = base_of(value->input(1));
  if (next->op != Op::kAdd || base_of(next->input(0)) != value || !next->input(1)->is_constant()) return std::nullopt;
  return static_cast<int32_t>(next->input(1)->integer());
}

std::optional<CountedLoop> as_counted(const Loop& loop) {
  const Block& header = *loop.header;
  if (header.terminator()->op != Op::kBranch) return std::nullopt;
  const bool stays_if_true = loop.contains(header.successors[0]);
  if (stays_if_true == loop.contains(header.successors[1])) return std::nullopt;
  Test stays = stays_if_true ? Test::of(*header.terminator()) : Test::of(*header.terminator()).negated();
  if (stays.condition < Condition::kLess || stays.condition > Condition::kLessOrEqual) return std::nullopt;
  if (loop.contains(base_of(stays.right))) stays = stays.swapped();
  const std::optional<int32_t> step = step_of(loop, base_of(stays.left));
  const bool goes_up = stays.condition == Condition::kLess || stays.condition == Condition::kLessOrEqual;
  if (!step || *step == 0 || (*step > 0) != goes_up || loop.contains(base_of(stays.right))) return std::nullopt;
  return CountedLoop{base_of(stays.left), *step, base_of(stays.right),
                     stays.condition == Condition::kLessOrEqual || stays.condition == Condition::kGreaterOrEqual,
                     header.successors[stays_if_true ? 0 : 1]};
}

}  // namespace hearth::opt
