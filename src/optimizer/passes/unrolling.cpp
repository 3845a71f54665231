// The copy runs while a whole group of iterations remains, and the loop itself does the rest.

#include <algorithm>

#include "optimizer/passes/loop_copies.h"
#include "optimizer/passes/loops.h"
#include "optimizer/passes/passes.h"

namespace hearth::opt {
namespace {

constexpr int kCopies = 4;
constexpr float kLeastTripCount = 8 * kCopies;
constexpr ptrdiff_t kMaxBodyNodes = 12;
constexpr int32_t kMaxStep = 1 << 16;

using Copies = std::map<const Node*, Node*>;

bool has_code(const Node* node) {
  return node->op != Op::kCheckpoint && node->op != Op::kRefine &&
         (node->op != Op::kKeepAlive || !node->input(0)->has(kFloating));
}

bool is_worth_unrolling(const Graph& graph, const Loop& loop, const CountedLoop& counted) {
  const auto is_plain = [](const Node* node) {
    return !node->has(kSafepoint | kWritesEverything) || node->op == Op::kStoreUnsafe || node->op == Op::kLock ||
           node->op == Op::kUnlock;
  };
  const auto is_header_work = [](const Node* node) {
    return node->op == Op::kCheckpoint || node->op == Op::kPoll || node->op == Op::kBranch;
  };
  // Of a group's stores to one field only the last remains, which pays even in a short loop.
  const bool stores_a_cursor = std::ranges::any_of(counted.body->nodes, [&](const Node* node) {
    return node->op == Op::kStoreField && !loop.contains(node->input(0));
  });
  // What follows a vector loop has no checkpoint before it, and has few iterations left.
  const bool is_tail = std::ranges::count(loop.preheader()->nodes, Op::kCheckpoint, &Node::op) == 0;
  return !is_tail && graph.blocks_of(loop).size() == 2 &&
         trip_count(loop) >= (stores_a_cursor ? 2 * kCopies : kLeastTripCount) && !counted.includes_limit &&
         counted.step >= -kMaxStep && counted.step <= kMaxStep &&
         std::ranges::all_of(loop.header->nodes, is_header_work) &&
         std::ranges::all_of(counted.body->nodes, is_plain) &&
         std::ranges::count_if(counted.body->nodes, has_code) <= kMaxBodyNodes;
}

void copy_nodes(Graph& graph, const Block& from, Block* to, Copies& copies) {
  for (const Node* node : std::span(from.nodes).first(from.nodes.size() - 1)) {
    if (!has_code(node)) continue;
    Node* copy = graph.clone(*node);
    note_non_null_operand(*copy);
    for (Node*& input : copy->inputs()) input = substitute(graph, input, copies);
    copy->state = substitute(graph, node->state, copies);
    if (!node->has(kRefines)) copies[node] = copy;
    Graph::append(to, copy);
  }
}

// The limit, moved back by all but one step of a group, without wrapping.
Test test_for_a_whole_group(Graph& graph, const Loop& loop, const CountedLoop& counted, Node* index) {
  const bool goes_up = counted.step > 0;
  const int32_t margin = (kCopies - 1) * counted.step;
  Node* extreme = graph.int_constant((goes_up ? INT32_MIN : INT32_MAX) + margin);
  Node* clamped =
      add_to_preheader(graph, loop, graph.make(goes_up ? Op::kMax : Op::kMin, Type::kI32, {counted.limit, extreme}));
  Node* limit = add_to_preheader(graph, loop, graph.make(Op::kSub, Type::kI32, {clamped, graph.int_constant(margin)}));
  return {goes_up ? Condition::kLess : Condition::kGreater, index, limit};
}

void unroll(Graph& graph, const Loop& loop, const CountedLoop& counted) {
  Block* preheader = loop.preheader();
  Block* original = loop.header;
  Block* header = graph.new_block(original->frequency / kCopies);
  Block* body = graph.new_block(counted.body->frequency / kCopies);
  Block* rest = graph.new_block(preheader->frequency);
  Copies copies;
  for (Node* phi : original->phis) {
    Node* copy = copies[phi] = graph.add_phi(header, phi->type, 2);
    copy->facts = phi->facts;
    copy->input(0) = std::exchange(phi->input(0), copy);
  }
  const Test test = test_for_a_whole_group(graph, loop, counted, copies[counted.index]);
  copy_nodes(graph, *original, header, copies);
  for (int count = 0; count < kCopies; ++count) {
    copy_nodes(graph, *counted.body, body, copies);
    Copies next;
    for (const Node* phi : original->phis) next[phi] = substitute(graph, phi->input(1), copies);
    copies = std::move(next);
  }
  for (size_t index = 0; index < header->phis.size(); ++index)
    header->phis[index]->input(1) = copies[original->phis[index]];

  preheader->successors.clear();
  Graph::link(preheader, header);
  end_with_branch(graph, header, test, body, rest);
  graph.end_with_goto(body, header);
  Graph::append(rest, graph.make(Op::kGoto, Type::kVoid));
  rest->successors.push_back(original);
  original->predecessors[0] = rest;
  counted.body->frequency = rest->frequency * (kCopies - 1) / 2;
  original->frequency = rest->frequency + counted.body->frequency;
}

}  // namespace

void unroll_loops(Graph& graph) {
  // Decided first: the order of blocks means nothing once one has been added.
  std::vector<std::pair<const Loop*, CountedLoop>> chosen;
  for (const Loop* loop : graph.loops) {
    const std::optional<CountedLoop> counted = as_counted(*loop);
    if (counted && is_worth_unrolling(graph, *loop, *counted)) chosen.emplace_back(loop, *counted);
  }
  if (chosen.empty()) return;
  for (const auto& [loop, counted] : chosen) unroll(graph, *loop, counted);
  order_blocks(graph);
  apply_replacements(graph);
}

}  // namespace hearth::opt
