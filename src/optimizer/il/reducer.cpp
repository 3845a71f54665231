#include "optimizer/il/reducer.h"

#include <algorithm>

#include "model/class.h"

namespace hearth::opt {
namespace {

constexpr size_t kFirstBucketCount = 128;
// Bounds the search among equal values that sit in branches which do not dominate this one.
constexpr int kMaxCandidates = 24;

bool adds_to(const Facts& known, const Facts& more) {
  if (more.non_null && !known.non_null) return true;
  if (more.cls == nullptr || known.is_exact) return false;
  return more.is_exact || known.cls == nullptr || !known.cls->is_subtype_of(*more.cls);
}

Facts combined(const Facts& known, const Facts& more) {
  Facts facts = adds_to(known, {more.cls, more.is_exact, false}) ? more : known;
  facts.non_null = known.non_null || more.non_null;
  return facts;
}

}  // namespace

size_t Reducer::Key::hash() const {
  uint64_t hash = static_cast<uint64_t>(value) * 31 + (uint64_t{version} << 16) + (raw(op) << 8) + detail;
  for (const Node* input : inputs) hash = (hash + (input != nullptr ? input->id : 0)) * 0x9E3779B97F4A7C15;
  return hash >> 32;
}

Reducer::Reducer(Graph& graph)
    : graph_(graph), buckets_(std::bit_ceil(std::max<size_t>(kFirstBucketCount, graph.node_count() / 2))) {}

void Reducer::enter(Block* block, LocationSet written_in_loop) {
  if (block->id >= memories_.size()) memories_.resize(size_t{2} * graph_.block_count());
  auto* merged = graph_.arena.make<Memory>();
  Block* dominator = nullptr;
  for (Block* predecessor : block->predecessors) {
    if (!has_entered(predecessor)) continue;
    const Memory& incoming = *memories_[predecessor->id];
    if (dominator == nullptr) *merged = incoming;
    for (uint8_t location = 0; dominator != nullptr && location < kLocationCount; ++location) {
      if ((*merged)[location] != incoming[location]) written_in_loop |= LocationSet{1} << location;
    }
    dominator = dominator == nullptr ? predecessor : Block::common_dominator(dominator, predecessor);
  }
  block->set_dominator(dominator);
  block_ = block;
  memories_[block->id] = merged;
  overwrite(written_in_loop);
  if (block->predecessors.size() == 1 && dominator->terminator()->op == Op::kBranch) {
    const Test test = Test::of(*dominator->terminator());
    assume(dominator->successors[0] == block ? test : test.negated());
  }
}

void Reducer::overwrite(LocationSet locations) {
  if (locations == 0) return;
  ++last_version_;
  for (Memory& versions = memory(); locations != 0; locations &= locations - 1)
    versions[std::countr_zero(locations)] = last_version_;
}

Reducer::Key Reducer::key_of(const Node& node, Op op, size_t input_count) const {
  const bool is_memory = node.has(kReads | kWritesLocation);
  Key key{op,
          is_memory ? Type::kVoid : node.type,
          node.has(kTests) ? raw(node.condition) : raw(node.memory_type),
          is_memory ? memory()[node.location] : 0,
          node.value,
          {}};
  for (size_t index = 0; index < input_count; ++index) key.inputs[index] = base_of(node.input(index));
  if (node.has(kCommutative) && key.inputs[0]->id > key.inputs[1]->id) std::swap(key.inputs[0], key.inputs[1]);
  return key;
}

Reducer::Key Reducer::key_of(const Test& test) {
  const bool swaps = test.condition < Condition::kExactClass && base_of(test.left)->id > base_of(test.right)->id;
  const Test ordered = swaps ? test.swapped() : test;
  return {Op::kGuard, Type::kVoid, raw(ordered.condition), 0, 0, {base_of(ordered.left), base_of(ordered.right)}};
}

const Reducer::Entry* Reducer::find(const Key& key) const {
  int candidates = 0;
  for (const Entry* entry = buckets_[key.hash() & (buckets_.size() - 1)]; entry != nullptr; entry = entry->next) {
    if (entry->key == key && entry->block->dominates(block_)) return entry;
    if (++candidates == kMaxCandidates) break;
  }
  return nullptr;
}

void Reducer::remember(const Key& key, Node* result) {
  if (++entry_count_ > buckets_.size()) {
    // Each chain splits in two, in order: the latest entry must stay first.
    const size_t old_size = buckets_.size();
    buckets_.resize(2 * old_size);
    for (size_t index = 0; index < old_size; ++index) {
      Entry** tails[] = {&buckets_[index], &buckets_[index + old_size]};
      for (Entry* entry = buckets_[index]; entry != nullptr; entry = entry->next) {
        Entry**& tail = tails[(entry->key.hash() & old_size) != 0 ? 1 : 0];
        *tail = entry;
        tail = &entry->next;
      }
      *tails[0] = *tails[1] = nullptr;
    }
  }
  Entry*& first = buckets_[key.hash() & (buckets_.size() - 1)];
  first = graph_.arena.make<Entry>(Entry{key, result, block_, first});
}

Node* Reducer::append_refinement(Node* refinement) {
  append(refinement);
  if (refinement->type != Type::kRef || base_of(refinement)->has(kFloating)) return refinement;
  const uint32_t id = base_of(refinement)->id;
  if (id >= refinements_.size()) refinements_.resize(size_t{2} * graph_.node_count());
  refinements_[id] = graph_.arena.make<Refinement>(Refinement{refinement, refinements_[id]});
  return refinement;
}

Node* Reducer::best(Node* value) const {
  value = current(value);
  const uint32_t id = base_of(value)->id;
  if (value->type != Type::kRef || id >= refinements_.size()) return value;
  int candidates = 0;
  for (const Refinement* at = refinements_[id]; at != nullptr && ++candidates < kMaxCandidates; at = at->earlier) {
    if (at->node == value) break;
    if (at->node->block->dominates(block_)) return at->node;
  }
  return value;
}

void Reducer::assume(const Test& test) {
  remember(key_of(test), nullptr);
  if (test.left->type != Type::kRef) return;
  Node* refine = graph_.make(Op::kRefine, Type::kRef, {test.left});
  refine->facts = refined_by(test, {});
  add(refine);
}

std::optional<bool> Reducer::decide(Test& test) {
  test = canonical(graph_, test);
  test.left = best(test.left);
  if (const std::optional<bool> answer = evaluate(test, test.left->facts)) return answer;
  if (find(key_of(test)) != nullptr) return true;
  if (find(key_of(test.negated())) != nullptr) return false;
  if (test.condition == Condition::kInstanceOrNull && test.left->facts.non_null) test.condition = Condition::kInstance;
  // An index that has passed a range check.
  if ((test.condition == Condition::kLess || test.condition == Condition::kGreaterOrEqual) &&
      test.left->type == Type::kI32 && range_of(test.right).low >= 0 &&
      find(key_of({Condition::kBelow, test.left, test.right})) != nullptr) {
    return test.condition == Condition::kLess;
  }
  return std::nullopt;
}

Node* Reducer::reduce_phi(Node* phi) {
  Node* same = nullptr;
  bool has_one_input = true;
  bool has_one_base = true;
  std::optional<Facts> facts;
  bool may_be_null = false;
  for (Node*& input : phi->inputs()) {
    input = current(input);
    if (base_of(input) == phi) continue;
    has_one_input &= same == nullptr || input == same;
    has_one_base &= same == nullptr || base_of(input) == base_of(same);
    same = input;
    may_be_null |= input->is_constant();
    if (phi->type == Type::kRef && !input->is_constant())
      facts = facts ? common_facts(*facts, input->facts) : input->facts;
  }
  if (has_one_input) return same;
  if (facts) phi->facts = combined(phi->facts, {facts->cls, facts->is_exact, facts->non_null && !may_be_null});
  if (!has_one_base) return phi;
  Node* refine = graph_.make(Op::kRefine, phi->type, {base_of(same)});
  refine->facts = phi->facts;
  return add(refine);
}

Node* Reducer::append(Node* node) {
  Graph::append(block_, node);
  overwrite(node->written());
  return node;
}

Node* Reducer::add_numbered(Node* node) {
  const Key key = key_of(*node, node->op, node->input_count);
  if (const Entry* entry = find(key)) return current(entry->result);
  remember(key, node);
  return append(node);
}

Node* Reducer::add_guard(Node* guard) {
  Test test = Test::of(*guard);
  Node* checked = best(test.left);
  const std::optional<bool> holds = decide(test);
  const bool keeps_operand = base_of(test.left) == base_of(checked);
  if (holds == true) {
    if (keeps_operand && evaluate(test, checked->facts) == true) return checked;
    // Whatever relies on the guard must stay below the reason that it holds.
    const Entry* earlier = find(key_of(test));
    if (earlier != nullptr && earlier->result != nullptr && base_of(earlier->result) == base_of(checked))
      return best(earlier->result);
    Node* pinned = graph_.make(Op::kRefine, checked->type, {checked});
    pinned->facts = refined_by(Test::of(*guard), checked->facts);
    return append_refinement(pinned);
  }
  Node* result = keeps_operand ? guard : graph_.clone(*guard);
  result->type = test.left->type;
  result->condition = test.condition;
  result->input(0) = test.left;
  result->input(1) = test.right;
  result->facts = refined_by(test, test.left->facts);
  append_refinement(result);
  remember(key_of(test), result);
  if (keeps_operand) return result;
  Node* pinned = graph_.make(Op::kRefine, checked->type, {checked});
  pinned->facts = checked->facts;
  return append(pinned);
}

Node* Reducer::narrow(BasicType type, Node* value) {
  if (size_of(type) >= sizeof(int32_t)) return value;
  Node* node = graph_.make(Op::kNarrow, Type::kI32, {value});
  node->memory_type = type;
  return add(node);
}

Node* Reducer::add_store(Node* store) {
  Node*& value = store->inputs().back();
  if (value->is_constant()) store->flags |= Node::kNeedsNoBarrier;
  Node* loaded = narrow(store->memory_type, value);
  if (value->op == Op::kNarrow && value->memory_type != BasicType::kBoolean &&
      size_of(value->memory_type) >= size_of(store->memory_type)) {
    value = value->input(0);
  }
  append(store);
  remember(key_of(*store, store->op == Op::kStoreField ? Op::kLoadField : Op::kLoadElement, store->input_count - 1),
           loaded);
  return store;
}

Node* Reducer::add(Node* node) {
  for (Node*& input : node->inputs()) input = current(input);
  switch (node->op) {
    case Op::kGuard: return add_guard(node);
    case Op::kRefine: {
      Node* input = best(node->input(0));
      if (node->type == Type::kRef && (!adds_to(input->facts, node->facts) || input->has(kFloating))) return input;
      node->input(0) = input;
      node->facts = combined(input->facts, node->facts);
      return append_refinement(node);
    }
    case Op::kSelect: {
      Test test = Test::of(*node);
      if (const std::optional<bool> holds = decide(test)) return node->input(*holds ? 2 : 3);
      node->condition = test.condition;
      node->input(0) = test.left;
      node->input(1) = test.right;
      break;
    }
    case Op::kClassOf: node->input(0) = best(node->input(0)); break;
    case Op::kLoadField:
      if (const Node* box = base_of(node->input(0));
          box->op == Op::kBox && box->value == node->value && box->input(0)->type == node->type)
        return current(box->input(0));
      break;
    default: break;
  }
  if (node->has(kWritesLocation)) return add_store(node);
  if (node->has(kReads)) return node->is(Node::kVolatile) ? append(node) : add_numbered(node);
  if (!node->has(kPure)) return append(node);
  Node* simpler = simplify(graph_, node, [this](Node* part) { return add(part); });
  return simpler != node ? simpler : add_numbered(node);
}

}  // namespace hearth::opt
