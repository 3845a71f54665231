// A node moves before a loop if its inputs are there already. Whatever makes it safe to run is among its inputs, so
// that needs no other proof. A guard moves on speculation: the loop might not have reached it.

#include <algorithm>

#include "optimizer/passes/loops.h"
#include "optimizer/passes/passes.h"

namespace hearth::opt {
namespace {

// A guard on a path that is taken less often than this is probably there for a reason.
constexpr float kLeastShareForGuards = 0.45F;

// Makes the guard one of the preheader's.
bool rehome_guard(Graph& graph, const Loop& loop, Node* guard) {
  if (guard->is(Node::kStaysInPlace)) return false;
  const Node* model = make_entry_guard(graph, loop, Test::of(*guard), Trap::kLoopHoisting);
  if (model == nullptr) return false;
  guard->trap = model->trap;
  guard->method = model->method;
  guard->bci = model->bci;
  guard->state = model->state;
  return true;
}

void hoist_from(Graph& graph, const Loop& loop) {
  const LocationSet written = locations_written_in(graph, loop);
  // Across calls, a hoisted value is only reloaded from the frame.
  const bool keeps_registers = !calls_often(graph, loop, 0.5F);
  Block* preheader = loop.preheader();
  for (Block* block : graph.blocks_of(loop)) {
    if (block->loop != &loop || block->frequency < preheader->frequency) continue;
    const bool is_usual =
        block->dominates(loop.latch()) || block->frequency >= kLeastShareForGuards * loop.header->frequency;
    const auto can_move = [&](Node* node) {
      if (std::ranges::any_of(node->inputs(), [&](const Node* input) { return loop.contains(input); })) return false;
      if (node->op == Op::kGuard) return is_usual && rehome_guard(graph, loop, node);
      if (node->has(kReads)) return !node->is(Node::kVolatile) && (written >> node->location & 1) == 0;
      return node->has(kPure) && (keeps_registers || is_usual);
    };
    std::erase_if(block->nodes, [&](Node* node) {
      if (!can_move(node)) return false;
      preheader->insert_before_terminator(node);
      return true;
    });
  }
}

}  // namespace

void hoist_invariants(Graph& graph) {
  for (auto loop = graph.loops.rbegin(); loop != graph.loops.rend(); ++loop) hoist_from(graph, **loop);
}

}  // namespace hearth::opt
