#include "optimizer/il/graph.h"

#include <algorithm>

#include "base/check.h"

namespace hearth::opt {
namespace {

constexpr size_t kFirstConstantTableSize = 64;

size_t hash_constant(Op op, Type type, int64_t value, const void* subject) {
  return ((static_cast<uint64_t>(value) + address_of(subject) + raw(op) + raw(type) * size_t{77}) *
          0x9E3779B97F4A7C15) >>
         40;
}

void redirect_inputs(Node* node, const SideTable<bool>& visited) {
  for (; node != nullptr && !std::exchange(visited[node], true); node = node->state) {
    for (Node*& input : node->inputs()) {
      if (input == nullptr) continue;
      input = current(input);
      if (input->has(kFloating) && input->input_count != 0) redirect_inputs(input, visited);
    }
  }
}

// Virtual objects can form cycles, so those seen in one walk are kept in a list; there are few.
void visit_state_inputs(const Node* node, std::vector<const Node*>& objects, FunctionRef<void(Node*)> visit) {
  for (Node* input : node->inputs()) {
    if (input == nullptr) continue;
    if (!input->has(kFloating)) {
      visit(input);
    } else if (input->op == Op::kVirtualField) {
      visit_state_inputs(input, objects, visit);
    } else if (input->op == Op::kVirtualObject && !std::ranges::contains(objects, input)) {
      objects.push_back(input);
      visit_state_inputs(input, objects, visit);
    }
  }
}

}  // namespace

size_t Block::index_of_predecessor(const Block* predecessor) const {
  return std::ranges::find(predecessors, predecessor) - predecessors.begin();
}

void Block::insert_before_terminator(Node* node) {
  node->block = this;
  nodes.insert(nodes.end() - 1, node);
}

void Block::set_dominator(Block* immediate) {
  dominator = immediate;
  depth = immediate != nullptr ? immediate->depth + 1 : 0;
  far_dominator = immediate != nullptr ? immediate : this;
  if (immediate == nullptr) return;
  const Block* far = immediate->far_dominator;
  if (immediate->depth - far->depth == far->depth - far->far_dominator->depth) far_dominator = far->far_dominator;
}

const Block* Block::ancestor_at(uint32_t wanted_depth) const {
  const Block* block = this;
  while (block->depth > wanted_depth) {
    block = block->far_dominator->depth >= wanted_depth ? block->far_dominator : block->dominator;
  }
  return block;
}

Block* Block::common_dominator(Block* one, Block* other) {
  const Block* left = one->ancestor_at(other->depth);
  const Block* right = other->ancestor_at(one->depth);
  while (left != right) {
    const bool leaps = left->far_dominator != right->far_dominator;
    left = leaps ? left->far_dominator : left->dominator;
    right = leaps ? right->far_dominator : right->dominator;
  }
  return const_cast<Block*>(left);
}

Block* Graph::new_block(float frequency) {
  auto* block = arena.make<Block>(arena, block_count_++);
  block->frequency = frequency;
  return block;
}

Node* Graph::make_with_inputs(Op op, Type type, size_t count) {
  auto* node =
      static_cast<Node*>(arena.allocate(sizeof(Node) + count * sizeof(Node*)));  // NOLINT(bugprone-sizeof-expression)
  node->op = op;
  node->type = type;
  node->id = node_count_++;
  node->input_count = static_cast<uint32_t>(count);
  node->input_array = reinterpret_cast<Node**>(node + 1);
  return node;
}

Node* Graph::make(Op op, Type type, std::span<Node* const> inputs) {
  Node* node = make_with_inputs(op, type, inputs.size());
  std::ranges::copy(inputs, node->input_array);
  return node;
}

Node* Graph::make(Op op, Type type, const Test& test, std::initializer_list<Node*> more_inputs) {
  Node* node = make_with_inputs(op, type, 2 + more_inputs.size());
  node->condition = test.condition;
  node->input(0) = test.left;
  node->input(1) = test.right;
  std::ranges::copy(more_inputs, node->input_array + 2);
  return node;
}

Node* Graph::clone(const Node& original) {
  Node* copy = make(original.op, original.type, original.inputs());
  const Node identity = *copy;
  *copy = original;
  copy->id = identity.id;
  copy->input_array = identity.input_array;
  copy->block = nullptr;
  copy->replacement = nullptr;
  return copy;
}

Node* Graph::add_phi(Block* block, Type type, size_t input_count) {
  Node* phi = make_with_inputs(Op::kPhi, type, input_count);
  phi->block = block;
  block->phis.push_back(phi);
  return phi;
}

Node* Graph::constant(Type type, int64_t bits) {
  return floating(Op::kConstant, type, is_wide(type) ? bits : static_cast<uint32_t>(bits), nullptr);
}

Node* Graph::floating(Op op, Type type, int64_t value, const void* subject) {
  const auto slot_for = [this](Op o, Type t, int64_t v, const void* s) -> Node*& {
    for (size_t index = hash_constant(o, t, v, s);; ++index) {
      Node*& node = constants_[index & (constants_.size() - 1)];
      if (node == nullptr || (node->op == o && node->type == t && node->value == v && node->subject == s)) return node;
    }
  };
  if (size_t{2} * constant_count_ >= constants_.size()) {
    const List<Node*> old = std::move(constants_);
    constants_ = List<Node*>(std::max(kFirstConstantTableSize, 2 * old.size()), arena);
    for (Node* node : old) {
      if (node != nullptr) slot_for(node->op, node->type, node->value, node->subject) = node;
    }
  }
  Node*& node = slot_for(op, type, value, subject);
  if (node == nullptr) {
    node = make(op, type);
    node->value = value;
    node->subject = subject;
    ++constant_count_;
  }
  return node;
}

void Graph::append(Block* block, Node* node) {
  node->block = block;
  block->nodes.push_back(node);
}

void Graph::link(Block* from, Block* to) {
  from->successors.push_back(to);
  to->predecessors.push_back(from);
}

void Graph::end_with_goto(Block* from, Block* to) {
  append(from, make(Op::kGoto, Type::kVoid));
  link(from, to);
}

void Graph::remove_predecessor(Block* block, const Block* predecessor) {
  const size_t index = block->index_of_predecessor(predecessor);
  block->predecessors.erase(block->predecessors.begin() + static_cast<ptrdiff_t>(index));
  for (Node* phi : block->phis) {
    std::copy(phi->input_array + index + 1, phi->input_array + phi->input_count, phi->input_array + index);
    --phi->input_count;
  }
}

void Graph::keep_only_successor(Block* block, size_t index) {
  Block* kept = block->successors[index];
  for (Block* successor : block->successors) {
    if (successor != kept) remove_predecessor(successor, block);
  }
  kept->frequency = block->frequency;
  block->successors.assign(1, kept);
  block->nodes.pop_back();
  append(block, make(Op::kGoto, Type::kVoid));
}

void apply_replacements(Graph& graph) {
  const SideTable<bool> visited(graph.arena, graph.node_count());
  for (Block* block : graph.blocks) {
    for (List<Node*>* list : {&block->phis, &block->nodes}) {
      std::erase_if(*list, [](const Node* node) { return node->replacement != nullptr; });
      for (Node* node : *list) redirect_inputs(node, visited);
    }
  }
}

void for_each_state_value(const Node* state, FunctionRef<void(Node*)> visit) {
  std::vector<const Node*> objects;
  for (; state != nullptr; state = state->state) visit_state_inputs(state, objects, visit);
}

}  // namespace hearth::opt
