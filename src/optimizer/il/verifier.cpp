#include "optimizer/il/verifier.h"

#include <algorithm>

#include "model/method.h"

namespace hearth::opt {
namespace {

using enum Type;

bool has_inputs(const Node& node, std::initializer_list<Type> types) {
  return std::ranges::equal(node.inputs(), types, {}, &Node::type);
}

bool is_number(Type type) { return is_integer(type) || is_float(type); }

bool is_well_typed_test(const Node& node) {
  if (node.input_count != (node.op == Op::kSelect ? 4 : 2)) return false;
  const Type left = node.is(Node::kLoadsLeft) ? type_of(node.memory_type) : node.input(0)->type;
  const Type right = node.input(1)->type;
  if (node.condition >= Condition::kSubtype) return left == kI32 && right == kI32;
  if (node.condition >= Condition::kExactClass) return left == kRef && right == kI32;
  if (node.condition >= Condition::kNoCommonBits) return left == right && is_integer(left);
  return left == right && (left != kRef || node.condition <= Condition::kNotEqual);
}

bool is_well_typed(const Node& node) {
  if (node.has(kTests) && !is_well_typed_test(node)) return false;
  const Type type = node.type;
  const Type first = node.input_count != 0 ? node.input(0)->type : kVoid;
  const auto in_memory = [&] { return type_of(node.memory_type); };
  switch (node.op) {
    case Op::kPhi: return std::ranges::all_of(node.inputs(), [&](const Node* input) { return input->type == type; });
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kDiv:
    case Op::kRem:
    case Op::kMin:
    case Op::kMax: return is_number(type) && has_inputs(node, {type, type});
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor:
    case Op::kMulHigh: return is_integer(type) && has_inputs(node, {type, type});
    case Op::kShl:
    case Op::kSar:
    case Op::kShr:
    case Op::kRotateLeft: return is_integer(type) && has_inputs(node, {type, kI32});
    case Op::kNeg:
    case Op::kAbs:
    case Op::kSqrt:
    case Op::kRound:
    case Op::kReverseBytes: return is_number(type) && has_inputs(node, {type});
    case Op::kFma: return is_float(type) && has_inputs(node, {type, type, type});
    case Op::kBitCount:
    case Op::kLeadingZeros:
    case Op::kTrailingZeros: return type == kI32 && is_integer(first);
    case Op::kConvert:
    case Op::kBitcast: return is_number(type) && is_number(first) && first != type;
    case Op::kNarrow: return type == kI32 && first == kI32;
    case Op::kCompare: return type == kI32 && is_number(first) && has_inputs(node, {first, first});
    case Op::kSelect: return node.input(2)->type == type && node.input(3)->type == type;
    case Op::kGuard: return type == first || type == kVoid;
    case Op::kRefine: return has_inputs(node, {type});
    case Op::kArrayLength:
    case Op::kClassOf:
    case Op::kDescribedClass: return type == kI32 && has_inputs(node, {kRef});
    case Op::kLoadField: return type == in_memory() && has_inputs(node, {kRef});
    case Op::kStoreField: return has_inputs(node, {kRef, in_memory()});
    case Op::kLoadElement: return type == in_memory() && has_inputs(node, {kRef, kI32});
    case Op::kStoreElement: return has_inputs(node, {kRef, kI32, in_memory()});
    case Op::kLoadUnsafe: return type == in_memory() && has_inputs(node, {kRef, kI64});
    case Op::kStoreUnsafe: return has_inputs(node, {kRef, kI64, in_memory()});
    case Op::kNewArray: return has_inputs(node, {kI32}) || has_inputs(node, {kI32, kI32});
    case Op::kSwitch: return has_inputs(node, {kI32});
    case Op::kLock:
    case Op::kUnlock:
    case Op::kThrow: return has_inputs(node, {kRef});
    default: return true;
  }
}

bool has_right_successor_count(const Block& block) {
  switch (block.terminator()->op) {
    case Op::kGoto: return block.successors.size() == 1;
    case Op::kBranch:
    case Op::kInvoke: return block.successors.size() == 2;
    case Op::kSwitch:
      return std::ranges::all_of(
          static_cast<const SwitchTable*>(block.terminator()->subject)->cases,
          [&](const SwitchTable::Case& each) { return each.successor < block.successors.size(); });
    default: return block.successors.empty();
  }
}

class Verifier {
 public:
  explicit Verifier(const Graph& graph) : graph_(graph), positions_(graph.node_count()) {}

  std::string run() && {
    for (size_t index = 0; index < graph_.blocks.size(); ++index) check_block(*graph_.blocks[index], index);
    for (const Block* block : graph_.blocks) {
      for (const List<Node*>* list : {&block->phis, &block->nodes}) {
        for (const Node* node : *list) {
          if (flaw_.empty()) check_node(*node);
        }
      }
    }
    return std::move(flaw_);
  }

 private:
  bool expect(bool holds, const Block& block, std::string_view otherwise) {
    if (!holds && flaw_.empty()) flaw_ = fmt::format("b{} {}", block.id, otherwise);
    return holds;
  }
  bool expect(bool holds, const Node& node, std::string_view otherwise, const Node* input = nullptr) {
    if (holds || !flaw_.empty()) return holds;
    flaw_ = fmt::format("v{} ({}) {}", node.id, name_of(node.op), otherwise);
    if (input != nullptr) flaw_ += fmt::format(": v{}", input->id);
    return false;
  }
  bool is_listed(const Block* block) const {
    return block->index < graph_.blocks.size() && graph_.blocks[block->index] == block;
  }

  void check_block(const Block& block, size_t index) {
    expect(block.index == index, block, "is out of order");
    if (!expect(!block.nodes.empty() && block.terminator()->has(kTerminator), block, "has no terminator")) return;
    expect(has_right_successor_count(block), block, "has the wrong number of successors");
    expect(block.predecessors.empty() == (index == 0), block, "is the entry and has a predecessor, or neither");
    for (const Block* successor : block.successors) {
      expect(is_listed(successor) && std::ranges::count(successor->predecessors, &block) == 1, block,
             "is not its successor's predecessor");
      expect(block.successors.size() == 1 || successor->predecessors.size() == 1, block, "starts a critical edge");
    }
    for (const Block* predecessor : block.predecessors) {
      if (!expect(is_listed(predecessor) && std::ranges::count(predecessor->successors, &block) == 1, block,
                  "is not its predecessor's successor"))
        return;
      expect(block.dominator != nullptr && block.dominator->dominates(predecessor), block, "has the wrong dominator");
      if (predecessor->index < index) continue;
      expect(block.is_loop_header() && block.predecessors.size() == 2 && predecessor == block.predecessors[1] &&
                 block.dominates(predecessor) && block.loop->contains(predecessor),
             block, "has a back edge that is not from its one latch");
    }
    uint32_t position = 0;
    for (const List<Node*>* list : {&block.phis, &block.nodes}) {
      for (const Node* node : *list) {
        expect(node->block == &block && !node->has(kFloating), *node, "is in the wrong block");
        expect(std::exchange(positions_[node->id], ++position) == 0, *node, "is listed twice");
        expect((node->op == Op::kPhi) == (list == &block.phis), *node, "is in the wrong list of its block");
        expect(!node->has(kTerminator) || node == block.terminator(), *node, "is not last in its block");
      }
    }
  }

  // `at` is the user, or for a phi the terminator of a predecessor.
  void check_use(const Node& user, const Node* value, const Node& at) {
    if (!expect(value != nullptr, user, "lacks an input")) return;
    expect(value->type != kVoid && value->op != Op::kVirtualObject, user, "uses what is no value", value);
    if (value->has(kFloating)) return;
    if (!expect(positions_[value->id] != 0 && value->replacement == nullptr, user, "uses a node that is gone", value))
      return;
    expect(value->block == at.block ? positions_[value->id] < positions_[at.id] : value->block->dominates(at.block),
           user, "uses a value that does not dominate it", value);
  }

  void check_state(const Node& node) {
    for (const Node* state = node.state; state != nullptr; state = state->state) {
      if (!expect(state->op == Op::kFrameState && state->method != nullptr, node, "has a state that is none", state))
        return;
      expect(state == node.state || state->resume == Resume::kInCall, node, "has a caller that is in no call", state);
      const int64_t stack = int64_t{state->input_count} - state->value - state->method->max_locals;
      expect(state->resume == Resume::kLeaving || (stack >= 0 && stack <= state->method->max_stack + 1), node,
             "has a state that does not fit its method", state);
    }
    expect((node.state->resume == Resume::kInCall) == node.has(kCalls), node, "resumes in the wrong way");
    for_each_state_value(node.state, [&](const Node* value) { check_use(node, value, node); });
  }

  void check_node(const Node& node) {
    const Block& block = *node.block;
    const bool is_phi = node.op == Op::kPhi;
    expect(node.replacement == nullptr, node, "has been replaced");
    if (!expect(!is_phi || node.input_count == block.predecessors.size(), node,
                "has not one input for each predecessor"))
      return;
    for (size_t index = 0; index < node.input_count; ++index) {
      check_use(node, node.input(index), is_phi ? *block.predecessors[index]->terminator() : node);
    }
    if (!flaw_.empty()) return;
    expect(is_well_typed(node), node, "is badly typed");
    expect((node.state != nullptr) == (node.has(kHasState) || node.is(Node::kChecksNull)), node,
           "lacks a state, or needs none");
    if (node.state != nullptr) check_state(node);
    if (node.op == Op::kInvokeResult) {
      expect(block.nodes[0] == &node && block.predecessors.size() == 1 &&
                 block.predecessors[0]->terminator()->op == Op::kInvoke,
             node, "does not directly follow an invoke");
    }
  }

  const Graph& graph_;
  std::vector<uint32_t> positions_;  // By node id: its place in its block, from 1.
  std::string flaw_;
};

}  // namespace

std::string find_flaw(const Graph& graph) { return Verifier(graph).run(); }

}  // namespace hearth::opt
