#include <algorithm>

#include "optimizer/il/graph.h"

namespace hearth::opt {
namespace {

constexpr uint32_t kUnreached = UINT32_MAX;

// Absorbs the chain of blocks that only this one leads to.
void join_straight_line(Block* block) {
  while (block->terminator()->op == Op::kGoto && block->successors[0]->predecessors.size() == 1) {
    Block* next = block->successors[0];
    for (Node* phi : next->phis) phi->replacement = phi->input(0);
    block->nodes.pop_back();
    for (Node* node : next->nodes) Graph::append(block, node);
    block->successors = next->successors;
    for (Block* successor : next->successors) std::ranges::replace(successor->predecessors, next, block);
  }
}

// Likelier successors come earlier.
List<Block*> reverse_postorder(Graph& graph, SideTable<bool>& reached) {
  struct Visit {
    Block* block;
    size_t next;
  };
  List<Block*> order(graph.arena);
  order.reserve(graph.block_count());
  std::vector<Visit> path{{graph.blocks[0], 0}};
  reached[graph.blocks[0]] = true;
  while (!path.empty()) {
    auto& [block, next] = path.back();
    const List<Block*>& successors = block->successors;
    if (next == successors.size()) {
      order.push_back(block);
      path.pop_back();
      continue;
    }
    const bool last_first = successors.size() != 2 || successors[0]->frequency >= successors[1]->frequency;
    Block* successor = successors[last_first ? successors.size() - 1 - next : next];
    ++next;
    if (!std::exchange(reached[successor], true)) path.push_back({successor, 0});
  }
  std::ranges::reverse(order);
  return order;
}

void drop_unreachable_and_join(Graph& graph) {
  SideTable<bool> reached(graph.arena, graph.block_count());
  List<Block*> order = reverse_postorder(graph, reached);
  for (Block* block : order) {
    for (size_t index = block->predecessors.size(); index-- > 0;) {
      if (!reached[block->predecessors[index]]) Graph::remove_predecessor(block, block->predecessors[index]);
    }
  }
  graph.blocks.clear();
  for (Block* block : order) {
    if (block->nodes.back()->block != block) continue;  // Absorbed.
    join_straight_line(block);
    block->index = static_cast<uint32_t>(graph.blocks.size());
    block->loop = nullptr;
    graph.blocks.push_back(block);
  }
}

// Inner loops are found first, so a block that has a loop stands for that loop's whole nest.
void find_loops(Graph& graph) {
  std::vector<Block*> work;
  for (size_t index = graph.blocks.size(); index-- > 0;) {
    Block* header = graph.blocks[index];
    if (header->predecessors.empty() || header->predecessors.back()->index < header->index) continue;
    auto* loop = graph.arena.make<Loop>(Loop{header, nullptr, kUnreached, 0, true});
    header->loop = loop;
    work.push_back(header->predecessors.back());
    while (!work.empty()) {
      Block* block = work.back();
      work.pop_back();
      if (block->loop == nullptr) {
        block->loop = loop;
        work.append_range(block->predecessors);
        continue;
      }
      Loop* inner = block->loop;
      while (inner->parent != nullptr) inner = inner->parent;
      if (inner == loop) continue;
      inner->parent = loop;
      loop->is_innermost = false;
      work.push_back(inner->preheader());
    }
  }
}

// The members of each loop, and of the graph itself, in order; a header stands for its loop.
class LoopNest {
 public:
  explicit LoopNest(Graph& graph)
      : graph_(graph), next_(graph.arena, graph.block_count()), first_member_(graph.arena, graph.block_count()) {
    for (size_t index = graph.blocks.size(); index-- > 0;) {
      Block* block = graph.blocks[index];
      const Loop* owner = block->is_loop_header() ? block->loop->parent : block->loop;
      next_[block] = std::exchange(owner != nullptr ? first_member_[owner->header] : first_, block);
    }
  }

  void make_loops_contiguous() {
    graph_.blocks.clear();
    graph_.loops.clear();
    place(first_, 1);
  }

 private:
  void place(Block* first, uint32_t depth) {
    for (Block* block = first; block != nullptr; block = next_[block]) {
      block->index = static_cast<uint32_t>(graph_.blocks.size());
      graph_.blocks.push_back(block);
      if (!block->is_loop_header()) continue;
      graph_.loops.push_back(block->loop);
      block->loop->depth = depth;
      place(first_member_[block], depth + 1);
      block->loop->last_index = static_cast<uint32_t>(graph_.blocks.size() - 1);
    }
  }

  Graph& graph_;
  SideTable<Block*> next_;
  SideTable<Block*> first_member_;
  Block* first_ = nullptr;
};

}  // namespace

void order_blocks(Graph& graph) {
  drop_unreachable_and_join(graph);
  find_loops(graph);
  LoopNest(graph).make_loops_contiguous();
  for (Block* block : graph.blocks) {
    Block* dominator = nullptr;
    for (Block* predecessor : block->predecessors) {
      if (predecessor->index >= block->index) continue;
      dominator = dominator == nullptr ? predecessor : Block::common_dominator(dominator, predecessor);
    }
    block->set_dominator(dominator);
  }
}

}  // namespace hearth::opt
