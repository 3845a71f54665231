#include "optimizer/regalloc/liveness.h"

#include <algorithm>
#include <queue>

namespace hearth::opt {

void Liveness::number(const Node* value) {
  if (numbers_[value] != 0) return;
  values_.push_back(value);
  numbers_[value] = values_.size();
}

Liveness::Liveness(Graph& graph)
    : graph_(graph),
      numbers_(graph.arena, graph.node_count()),
      first_position_(graph.arena, graph.node_count()),
      last_position_(graph.arena, graph.node_count()) {
  // Each block's uses of values from other blocks, and of its successor's phis' inputs.
  std::vector<std::pair<const Block*, const Node*>> outside_uses;
  std::vector<uint32_t> end_positions(graph.blocks.size());
  const SideTable<const Block*> last_user(graph.arena, graph.node_count());
  uint32_t position = 0;
  for (const Block* block : graph.blocks) {
    const auto use = [&](const Node* value) {
      if (value->has(kFloating)) return;
      last_position_[value] = position;
      if (value->block == block || std::exchange(last_user[value], block) == block) return;
      number(value);
      outside_uses.emplace_back(block, value);
    };
    for (const Node* phi : block->phis) {
      first_position_[phi] = last_position_[phi] = position;
      for (size_t index = 0; index < phi->input_count; ++index) {
        if (!phi->input(index)->has(kFloating)) number(phi->input(index));
        if (block->predecessors[index]->index < block->index) {
          first_position_[phi] = std::min(first_position_[phi], end_positions[block->predecessors[index]->index]);
        }
      }
    }
    for (const Node* node : block->nodes) {
      first_position_[node] = last_position_[node] = ++position;
      std::ranges::for_each(node->inputs(), use);
      if (node->state != nullptr) for_each_state_value(node->state, use);
    }
    end_positions[block->index] = position;
  }
  const auto shared_count = static_cast<uint32_t>(values_.size());
  for (const Block* block : graph.blocks) {
    live_in_.emplace_back(graph.arena, shared_count);
    live_out_.emplace_back(graph.arena, shared_count);
    for (const Node* phi : block->phis) number(phi);
    for (const Node* node : block->nodes) {
      if (node->type != Type::kVoid) number(node);
    }
  }
  for (const auto& [block, value] : outside_uses) live_in(block).insert(number_of(value));
  find_live_sets(shared_count);
  for (const Block* block : graph.blocks) {
    const auto extend = [&](const Node* value) {
      last_position_[value] = std::max(last_position_[value], end_positions[block->index]);
    };
    live_out(block).for_each([&](size_t index) { extend(values_[index]); });
    if (block->successors.size() == 1) std::ranges::for_each(block->successors[0]->phis, extend);
  }
}

// One backward pass does in SSA form: what is live into a loop's header is live in all of the loop.
void Liveness::find_live_sets(uint32_t shared_count) {
  for (auto at = graph_.blocks.rbegin(); at != graph_.blocks.rend(); ++at) {
    const Block* block = *at;
    for (const Block* successor : block->successors) {
      if (successor->index > block->index) live_out(block).insert_all(live_in(successor));
      const size_t edge = successor->phis.empty() ? 0 : successor->index_of_predecessor(block);
      for (const Node* phi : successor->phis) {
        if (!phi->input(edge)->has(kFloating)) live_out(block).insert(number_of(phi->input(edge)));
      }
    }
    live_in(block).insert_all(live_out(block));
    for (const List<Node*>* list : {&block->phis, &block->nodes}) {
      for (const Node* node : *list) {
        if (number_of(node) < shared_count) live_in(block).erase(number_of(node));
      }
    }
    if (!block->is_loop_header()) continue;
    for (const Block* member : graph_.blocks_of(*block->loop)) {
      live_in(member).insert_all(live_in(block));
      for (const Block* successor : member->successors) {
        if (block->loop->contains(successor)) live_out(member).insert_all(live_in(block));
      }
    }
  }
}

int32_t Liveness::assign_slots(std::vector<int32_t>& slots) const {
  std::vector<const Node*> spilled;
  std::ranges::copy_if(values_, std::back_inserter(spilled), [&](const Node* value) { return slots[value->id] >= 0; });
  std::ranges::sort(spilled, {}, [&](const Node* value) { return first_position_[value]; });
  using Lease = std::pair<uint32_t, int32_t>;  // Its end, and its slot.
  std::priority_queue<Lease, std::vector<Lease>, std::greater<>> leases;
  std::priority_queue<int32_t, std::vector<int32_t>, std::greater<>> free;
  int32_t count = 0;
  for (const Node* value : spilled) {
    for (; !leases.empty() && leases.top().first < first_position_[value]; leases.pop()) free.push(leases.top().second);
    if (free.empty()) free.push(count++);
    slots[value->id] = free.top();
    leases.emplace(last_position_[value], free.top());
    free.pop();
  }
  return count;
}

}  // namespace hearth::opt
