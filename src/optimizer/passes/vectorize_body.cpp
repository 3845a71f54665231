#include "optimizer/passes/vectorize_body.h"

#include <algorithm>

#include "optimizer/il/simplify.h"
#include "optimizer/passes/loops.h"

namespace hearth::opt {
namespace {

constexpr int kMaxLinearDepth = 6;

bool is_same(const Node& one, const Node& other) {
  return one.op == other.op && one.type == other.type && one.condition == other.condition && one.value == other.value &&
         one.memory_type == other.memory_type && std::ranges::equal(one.inputs(), other.inputs());
}

bool needs_no_check(const Node& node) {
  if (node.op == Op::kSelect) return node.condition < Condition::kExactClass;
  return node.op >= Op::kAdd && node.op < Op::kSelect &&
         (is_float(node.type) || (node.op != Op::kDiv && node.op != Op::kRem));
}

bool add_terms(const FlatBody& body, Linear& sum, Node* value, uint32_t factor, int depth) {
  const auto part = [&](size_t input, uint32_t scale) {
    return depth > 0 && add_terms(body, sum, value->input(input), factor * scale, depth - 1);
  };
  if (value->is_constant()) {
    sum.constant += factor * static_cast<uint32_t>(value->value);
    return true;
  }
  if (body.is_invariant(value) || value->op == Op::kPhi) {
    auto term =
        std::ranges::lower_bound(sum.terms, base_of(value)->id, {}, [](const auto& each) { return each.first->id; });
    if (term == sum.terms.end() || term->first != base_of(value)) term = sum.terms.insert(term, {base_of(value), 0});
    term->second += factor;
    return true;
  }
  switch (value->op) {
    case Op::kAdd: return part(0, 1) && part(1, 1);
    case Op::kSub: return part(0, 1) && part(1, UINT32_MAX);
    case Op::kNeg: return part(0, UINT32_MAX);
    case Op::kMul: return value->input(1)->is_constant() && part(0, value->input(1)->value);
    case Op::kShl: return value->input(1)->is_constant() && part(0, 1U << value->input(1)->value);
    default: return false;
  }
}

}  // namespace

Node* PendingCode::add(Node* node) {
  Node* simpler = simplify(graph_, node, [this](Node* part) { return add(part); });
  if (simpler != node) return simpler;
  if (node->op == Op::kSelect) {
    const Test test = Test::of(*node);
    if (const std::optional<bool> holds = evaluate(test, test.left->facts)) return node->input(*holds ? 2 : 3);
  }
  const auto same = std::ranges::find_if(nodes_, [&](const Node* other) { return is_same(*node, *other); });
  if (same != nodes_.end()) return *same;
  node->block = block_;
  return nodes_.emplace_back(node);
}

FlatBody::FlatBody(Graph& graph, const Loop& loop)
    : graph_(graph), loop_(loop), written_(locations_written_in(graph, loop)), before_loop_(graph, loop.preheader()) {}

Node* FlatBody::flat(Node* value) {
  if (!loop_.contains(value)) return value;
  const auto known = std::ranges::find(flattened_, value, &std::pair<Node*, Node*>::first);
  if (known != flattened_.end()) return known->second;
  Node* result = flatten(value);
  flattened_.emplace_back(value, result);
  return result;
}

Node* FlatBody::make(Node* node) {
  const bool has_invariant_inputs =
      std::ranges::all_of(node->inputs(), [&](const Node* input) { return is_invariant(input); });
  if (has_invariant_inputs && needs_no_check(*node)) return before_loop_.add(node);
  return simplify(graph_, node, [this](Node* part) { return make(part); });
}

Node* FlatBody::choose(const Test& test, Node* chosen, Node* otherwise) {
  return make(graph_.make(Op::kSelect, chosen->type, test, {chosen, otherwise}));
}

bool FlatBody::is_checked_before_loop(Node* input) {
  if (!is_invariant(flat(input))) return false;
  return !loop_.contains(input) || !input->has(kRefines) || std::ranges::contains(hoisted_guards_, input);
}

Node* FlatBody::flatten(Node* node) {
  if (node->op == Op::kPhi) return node->block == loop_.header ? node : flatten_merge(node);
  if (node->op == Op::kGuard) return flatten_guard(node);
  if (node->op == Op::kRefine) return flat(node->input(0));
  if (!node->has(kPure | kReads)) return node;
  Node* copy = graph_.clone(*node);
  for (Node*& input : copy->inputs()) input = flat(input);
  if (needs_no_check(*node)) return make(copy);
  if (!std::ranges::all_of(node->inputs(), [&](Node* input) { return is_checked_before_loop(input); }))
    return node->has(kPure) ? copy : node;
  const bool may_be_written = node->has(kReads) && (written_ >> node->location & 1) != 0;
  if (may_be_written && node->op != Op::kLoadElement) return node;
  copy = before_loop_.add(copy);
  if (may_be_written) hoisted_loads_.push_back(copy);
  return copy;
}

// A guard that no iteration can tell from another moves before the loop, on speculation.
Node* FlatBody::flatten_guard(Node* guard) {
  const bool is_movable =
      !guard->is(Node::kStaysInPlace) && is_checked_before_loop(guard->input(0)) && is_invariant(flat(guard->input(1)));
  Node* hoisted = is_movable ? make_entry_guard(graph_, loop_, flat(Test::of(*guard)), Trap::kLoopHoisting) : nullptr;
  if (hoisted == nullptr) return flat(guard->input(0));
  hoisted->facts = guard->facts;
  hoisted_guards_.push_back(guard);
  return before_loop_.add(hoisted);
}

bool FlatBody::forks(const Block* block) const {
  return block->successors.size() == 2 && loop_.contains(block->successors[0]) && loop_.contains(block->successors[1]);
}

Node* FlatBody::value_by_paths(Block* block, FunctionRef<Node*(Block*)> at) {
  if (!forks(block)) return at(block->successors[loop_.contains(block->successors[0]) ? 0 : 1]);
  Node* chosen = at(block->successors[0]);
  Node* otherwise = at(block->successors[1]);
  if (chosen == nullptr || otherwise == nullptr) return chosen != nullptr ? chosen : otherwise;
  return choose(flat(Test::of(*block->terminator())), chosen, otherwise);
}

// A path that misses the merge has no use for the value.
Node* FlatBody::flatten_merge(Node* phi) {
  const Block* merge = phi->block;
  const uint32_t first = merge->dominator->index;
  std::vector<Node*> values(merge->index - first);
  for (uint32_t index = merge->index; index-- > first;) {
    Block* block = graph_.blocks[index];
    values[index - first] = value_by_paths(block, [&](Block* successor) -> Node* {
      if (successor == merge) return flat(phi->input(merge->index_of_predecessor(block)));
      return successor->index > index && successor->index < merge->index ? values[successor->index - first] : nullptr;
    });
  }
  return values[0];
}

std::optional<Linear> FlatBody::linear(Node* flat_value) const {
  Linear sum;
  if (flat_value->type != Type::kI32 || !add_terms(*this, sum, flat_value, 1, kMaxLinearDepth)) return std::nullopt;
  return sum;
}

std::optional<int32_t> FlatBody::step_of(Node* phi) {
  const std::optional<Linear> next = linear(flat(phi->input(1)));
  if (!next || next->terms.size() != 1 || next->terms[0] != std::pair(phi, 1U)) return std::nullopt;
  return static_cast<int32_t>(next->constant);
}

std::optional<int32_t> FlatBody::stride_of(const Linear& sum) {
  uint32_t stride = 0;
  for (const auto& [term, factor] : sum.terms) {
    const std::optional<int32_t> step = is_invariant(term) ? 0 : step_of(term);
    if (!step) return std::nullopt;
    stride += factor * static_cast<uint32_t>(*step);
  }
  return static_cast<int32_t>(stride);
}

}  // namespace hearth::opt
