// A counted loop that only steps its variables can start where it would have ended. It stays, and runs no iteration.

#include <algorithm>

#include "optimizer/passes/loops.h"
#include "optimizer/passes/passes.h"

namespace hearth::opt {
namespace {

bool is_idle(const Graph& graph, const Loop& loop) {
  const auto does_nothing = [&](const Node* node) {
    return node->has(kPure) || node->op == Op::kCheckpoint || node->op == Op::kPoll || node->op == Op::kGoto ||
           node == loop.header->terminator();
  };
  return std::ranges::all_of(loop.header->phis, [&](Node* phi) { return step_of(loop, phi).has_value(); }) &&
         std::ranges::all_of(graph.blocks_of(loop),
                             [&](const Block* block) { return std::ranges::all_of(block->nodes, does_nothing); });
}

// Everything is modulo 2^32, as in the loop.
void skip_iterations(Graph& graph, const Loop& loop, const CountedLoop& counted) {
  const auto op = [&](Op kind, Node* x, Node* y) {
    return add_to_preheader(graph, loop, graph.make(kind, Type::kI32, {x, y}));
  };
  Node* first = counted.index->input(0);
  Node* last = op(counted.step > 0 ? Op::kMax : Op::kMin, first, counted.limit);
  Node* trips = counted.step > 0 ? op(Op::kSub, last, first) : op(Op::kSub, first, last);
  for (Node* phi : loop.header->phis) {
    phi->input(0) =
        op(Op::kAdd, phi->input(0), op(Op::kMul, trips, graph.int_constant(step_of(loop, phi).value_or(0))));
  }
  for (Block* block : graph.blocks_of(loop)) block->frequency = loop.preheader()->frequency;
}

}  // namespace

void skip_idle_loops(Graph& graph) {
  for (const Loop* loop : graph.loops) {
    const std::optional<CountedLoop> counted = as_counted(*loop);
    if (counted && (counted->step == 1 || counted->step == -1) && !counted->includes_limit && is_idle(graph, *loop)) {
      skip_iterations(graph, *loop, *counted);
    }
  }
}

}  // namespace hearth::opt
