// Puts vector code before a loop, which stays as it is and does what remains:
//
//   measure:  count = the iterations that are sure to stay in range; if too few, go to the loop
//   launch:   VectorLoop; unless it did most of a strip, go to the loop
//   again:    poll; go to measure

#include <algorithm>
#include <map>

#include "optimizer/passes/loop_copies.h"
#include "optimizer/passes/loops.h"
#include "optimizer/passes/passes.h"
#include "optimizer/passes/vectorize_plan.h"

namespace hearth::opt {
namespace {

constexpr float kLeastTripCount = 8;
constexpr size_t kMaxBlocks = 24;
constexpr size_t kMaxNodes = 250;
constexpr float kShareTooShort = 0.1F;
constexpr float kShareOfLongStrips = 1e-3F;

bool may_be_in_vector_loop(const Node* node) {
  if (node->is(Node::kVolatile)) return false;
  return node->has(kPure | kReads | kRefines) || node->op == Op::kStoreElement || node->op == Op::kCheckpoint ||
         node->op == Op::kPoll || node->op == Op::kGoto || node->op == Op::kBranch;
}

// The state at the start of an iteration, if the loop's phis are all that varies in it.
Node* state_at_header(const Loop& loop) {
  const auto checkpoint = std::ranges::find(loop.header->nodes, Op::kCheckpoint, &Node::op);
  if (checkpoint == loop.header->nodes.end()) return nullptr;
  bool is_plain = true;
  for_each_state_value((*checkpoint)->state, [&](Node* value) {
    is_plain &= !loop.contains(base_of(value)) || base_of(value)->op == Op::kPhi;
  });
  return is_plain ? (*checkpoint)->state : nullptr;
}

bool is_candidate(const Graph& graph, const Loop& loop) {
  if (!loop.is_innermost || trip_count(loop) < kLeastTripCount || graph.blocks_of(loop).size() > kMaxBlocks)
    return false;
  size_t nodes = 0;
  for (const Block* block : graph.blocks_of(loop)) {
    if ((nodes += block->nodes.size()) > kMaxNodes || !std::ranges::all_of(block->nodes, may_be_in_vector_loop))
      return false;
  }
  return state_at_header(loop) != nullptr;
}

Node* make_poll(Graph& graph, const Loop& loop, const VectorPlan& plan) {
  std::map<const Node*, Node*> copies;
  for (size_t index = 0; index < plan.results.size(); ++index) copies[loop.header->phis[index]] = plan.results[index];
  Node* poll = graph.make(Op::kPoll, Type::kVoid);
  poll->state = substitute(graph, state_at_header(loop), copies);
  poll->method = poll->state->method;
  poll->bci = poll->state->bci;
  return poll;
}

void carry_out(Graph& graph, const Loop& loop, const VectorPlan& plan) {
  Block* preheader = loop.preheader();
  Block* header = loop.header;
  const float frequency = preheader->frequency;
  Block* too_short = graph.new_block(frequency * kShareTooShort);
  Block* again = graph.new_block(frequency * kShareOfLongStrips);
  Block* finished = graph.new_block(plan.launch->frequency = frequency - too_short->frequency);
  Block* rest = graph.new_block(frequency);

  for (Node* node : plan.before_loop) preheader->insert_before_terminator(node);
  preheader->successors.clear();
  Graph::link(preheader, plan.measure);
  end_with_branch(graph, plan.measure,
                  {Condition::kGreaterOrEqual, plan.count, graph.long_constant(plan.program->least_lanes)}, plan.launch,
                  too_short);
  end_with_branch(graph, plan.launch, {Condition::kGreater, plan.done, graph.int_constant(kVectorStripLength / 2)},
                  again, finished);
  Graph::append(again, make_poll(graph, loop, plan));
  graph.end_with_goto(again, plan.measure);
  graph.end_with_goto(finished, rest);
  graph.end_with_goto(too_short, rest);
  Graph::append(rest, graph.make(Op::kGoto, Type::kVoid));
  rest->successors.push_back(header);
  header->predecessors[0] = rest;

  for (size_t index = 0; index < header->phis.size(); ++index) {
    Node* phi = header->phis[index];
    Node* at_start = plan.measure->phis[index];
    Node* merged = graph.add_phi(rest, phi->type, 2);
    at_start->input(0) = std::exchange(phi->input(0), merged);
    at_start->input(1) = merged->input(0) = plan.results[index];
    merged->input(1) = at_start;
  }
}

}  // namespace

void vectorize(Graph& graph) {
  bool changed = false;
  for (const Loop* loop : graph.loops) {
    if (const std::optional<VectorPlan> plan =
            is_candidate(graph, *loop) ? plan_vector_loop(graph, *loop) : std::nullopt) {
      carry_out(graph, *loop, *plan);
      changed = true;
    }
  }
  if (!changed) return;
  order_blocks(graph);
  apply_replacements(graph);
}

}  // namespace hearth::opt
