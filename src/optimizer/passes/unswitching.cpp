// A loop that branches on an invariant becomes two, with the branch before them. Value numbering then decides it in
// each. Each exit of the loop joins its two versions, with a phi for each value of the loop that later code needs.

#include <algorithm>
#include <map>

#include "optimizer/passes/loop_copies.h"
#include "optimizer/passes/loops.h"
#include "optimizer/passes/passes.h"

namespace hearth::opt {
namespace {

constexpr size_t kMostLoops = 3;
constexpr size_t kMaxLoopNodes = 150;
constexpr float kLeastTripCount = 6;
constexpr float kLeastFrequency = 4;  // Of the header.
constexpr float kLeastShare = 0.45F;

using Copies = std::map<const Node*, Node*>;

bool is_state(const Node* node) { return node->has(kFloating) && node->op >= Op::kFrameState; }

class Unswitching {
 public:
  Unswitching(Graph& graph, const Loop& loop) : graph_(graph), loop_(loop) {
    for (Block* block : graph.blocks_of(loop)) {
      for (Block* successor : block->successors) {
        if (!loop.contains(successor)) exits_.emplace(successor->index, Exit{block, successor});
      }
    }
  }

  // Whether each later use of the loop's values is behind one exit.
  bool has_simple_exits() {
    const auto is_a_throw = [](const auto& exit) { return exit.second.from->terminator()->op == Op::kInvoke; };
    bool is_simple = std::ranges::none_of(exits_, is_a_throw);
    for_each_later_use([&](Node*& use, Exit* exit) {
      if (exit != nullptr) return;
      const auto check = [&](const Node* value) { is_simple &= !loop_.contains(value); };
      use->op == Op::kFrameState ? for_each_state_value(use, check) : check(use);
    });
    return is_simple;
  }

  void split_on(const Block& branching) {
    copy_loop();
    for_each_later_use([&](Node*& use, Exit* exit) {
      if (exit != nullptr) use = joined(use, *exit);
    });
    for (const auto& [index, exit] : exits_) join(exit);
    const float share = std::clamp(branching.successors[0]->frequency / branching.frequency, 0.01F, 0.99F);
    for (Block* block : graph_.blocks_of(loop_)) {
      if (!branching.successors[1]->dominates(block)) blocks_[block]->frequency *= 1 - share;
      if (!branching.successors[0]->dominates(block)) block->frequency *= share;
    }
    Block* preheader = loop_.preheader();
    const Node* checkpoint = *std::find_if(preheader->nodes.rbegin(), preheader->nodes.rend(),
                                           [](const Node* node) { return node->op == Op::kCheckpoint; });
    const auto make_preheader = [&](Block* header, float part) {
      Block* block = graph_.new_block(preheader->frequency * part);
      Graph::append(block, graph_.clone(*checkpoint));
      Graph::append(block, graph_.make(Op::kGoto, Type::kVoid));
      block->successors.push_back(header);
      return header->predecessors[0] = block;
    };
    preheader->nodes.pop_back();
    preheader->successors.clear();
    end_with_branch(graph_, preheader, Test::of(*branching.terminator()), make_preheader(loop_.header, share),
                    make_preheader(blocks_[loop_.header], 1 - share));
  }

 private:
  struct Exit {
    Block* from;
    Block* to;
    Copies joined = {};
    std::vector<Node*> phis = {};
  };

  // With the exit that the use is behind, or null.
  void for_each_later_use(FunctionRef<void(Node*&, Exit*)> visit) {
    const auto exit_before = [&](const Block* block) -> Exit* {
      const auto found =
          std::ranges::find_if(exits_, [&](const auto& exit) { return exit.second.to->dominates(block); });
      return found != exits_.end() ? &found->second : nullptr;
    };
    for (Block* block : graph_.blocks) {
      if (loop_.contains(block)) continue;
      for (Node* phi : block->phis) {
        for (size_t index = 0; index < phi->input_count; ++index)
          visit(phi->input(index), exit_before(block->predecessors[index]));
      }
      if (!loop_.header->dominates(block)) continue;
      Exit* exit = exit_before(block);
      for (Node* node : block->nodes) {
        for (Node*& input : node->inputs()) visit(input, exit);
        if (node->state != nullptr) visit(node->state, exit);
      }
    }
  }

  // The value, or a copy of the state, with `replace` applied to the values of the loop.
  Node* rewrite(Node* node, Copies& known, FunctionRef<Node*(Node*)> replace) {
    if (node == nullptr || (!is_state(node) && !loop_.contains(node))) return node;
    if (const auto found = known.find(node); found != known.end()) return found->second;
    if (!is_state(node)) return known[node] = replace(node);
    Node* copy = known[node] = graph_.clone(*node);
    for (Node*& input : copy->inputs()) input = rewrite(input, known, replace);
    copy->state = rewrite(copy->state, known, replace);
    return copy;
  }

  Node* joined(Node* use, Exit& exit) {
    return rewrite(use, exit.joined, [&](Node* value) {
      Node* phi = exit.phis.emplace_back(graph_.make(Op::kPhi, value->type, {value, copies_.at(value)}));
      phi->facts = value->facts;
      return phi;
    });
  }

  void copy_loop() {
    for (const Block* block : graph_.blocks_of(loop_)) {
      Block* copy = blocks_[block] = graph_.new_block(block->frequency);
      for (const Node* phi : block->phis) (copies_[phi] = copy->phis.emplace_back(graph_.clone(*phi)))->block = copy;
      for (const Node* node : block->nodes) Graph::append(copy, copies_[node] = graph_.clone(*node));
    }
    const auto copied = [&](Node* value) { return copies_.at(value); };
    const auto copy_of = [&](Block* block) { return loop_.contains(block) ? blocks_[block] : block; };
    for (const Block* block : graph_.blocks_of(loop_)) {
      Block* copy = blocks_[block];
      std::ranges::transform(block->predecessors, std::back_inserter(copy->predecessors), copy_of);
      std::ranges::transform(block->successors, std::back_inserter(copy->successors), copy_of);
      for (const List<Node*>* nodes : {&copy->phis, &copy->nodes}) {
        for (Node* node : *nodes) {
          for (Node*& input : node->inputs()) input = rewrite(input, copies_, copied);
          node->state = rewrite(node->state, copies_, copied);
        }
      }
    }
  }

  void join(const Exit& exit) {
    exit.to->predecessors.clear();
    for (Block* from : {exit.from, blocks_[exit.from]}) {
      Block* edge = graph_.new_block(exit.to->frequency / 2);
      std::ranges::replace(from->successors, exit.to, edge);
      edge->predecessors.push_back(from);
      graph_.end_with_goto(edge, exit.to);
    }
    for (Node* phi : exit.phis) exit.to->phis.emplace_back(phi)->block = exit.to;
  }

  Graph& graph_;
  const Loop& loop_;
  std::map<uint32_t, Exit> exits_;  // By the index of the block after it.
  std::map<const Block*, Block*> blocks_;
  Copies copies_;
};

const Block* find_invariant_branch(const Graph& graph, const Loop& loop) {
  size_t size = 0;
  for (const Block* block : graph.blocks_of(loop)) size += block->nodes.size();
  if (!loop.is_innermost || size > kMaxLoopNodes || trip_count(loop) < kLeastTripCount ||
      loop.header->frequency < kLeastFrequency || calls_often(graph, loop, 0.5F)) {
    return nullptr;
  }
  const auto is_inside = [&](const auto* part) { return loop.contains(part); };
  for (const Block* block : graph.blocks_of(loop)) {
    const Node* branch = block->terminator();
    if (branch->op == Op::kBranch && block->frequency >= kLeastShare * loop.header->frequency &&
        std::ranges::none_of(branch->inputs(), is_inside) && std::ranges::all_of(block->successors, is_inside)) {
      return block;
    }
  }
  return nullptr;
}

bool unswitch_one(Graph& graph) {
  for (const Loop* loop : graph.loops) {
    const Block* branching = find_invariant_branch(graph, *loop);
    if (branching == nullptr) continue;
    Unswitching unswitching(graph, *loop);
    if (!unswitching.has_simple_exits()) continue;
    unswitching.split_on(*branching);
    order_blocks(graph);
    return true;
  }
  return false;
}

}  // namespace

void unswitch_loops(Graph& graph) {
  for (size_t count = 0; count < kMostLoops && unswitch_one(graph); ++count) {
    number_values(graph);
    hoist_invariants(graph);
  }
}

}  // namespace hearth::opt
