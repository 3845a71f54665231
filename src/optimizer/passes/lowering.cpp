#include <algorithm>

#include "model/class.h"
#include "optimizer/il/simplify.h"
#include "optimizer/passes/passes.h"

namespace hearth::opt {
namespace {

constexpr size_t kMaxDistanceToAccess = 8;

// Nothing moves any more, so nothing needs to depend on a check. A guard stays, without a result.
void drop_refinements(Graph& graph) {
  for (Block* block : graph.blocks) {
    std::erase_if(block->nodes, [](const Node* node) { return node->op == Op::kCheckpoint; });
    for (Node* node : block->nodes) note_non_null_operand(*node);
  }
  for (Block* block : graph.blocks) {
    for (Node*& node : block->nodes) {
      if (!node->has(kRefines)) continue;
      node->replacement = node->input(0);
      if (node->op != Op::kGuard) continue;
      node = graph.clone(*node);
      node->type = Type::kVoid;
      node->block = block;
    }
  }
  apply_replacements(graph);
}

void fold_displacements(Graph& graph) {
  for (const Block* block : graph.blocks) {
    for (Node* node : block->nodes) {
      if (node->op != Op::kLoadUnsafe && node->op != Op::kStoreUnsafe) continue;
      const Node* offset = node->input(1);
      if (offset->op != Op::kAdd || !offset->input(1)->is_constant() || !fits_int8(offset->input(1)->integer()) ||
          offset->input(0)->is_constant())
        continue;
      node->value = offset->input(1)->integer();
      node->input(1) = offset->input(0);
    }
  }
}

// An i32 is kept zero-extended, so widening one that is not negative takes no instruction.
void drop_sign_extensions(Graph& graph) {
  for (const Block* block : graph.blocks) {
    for (Node* node : block->nodes) {
      if (node->op == Op::kConvert && node->type == Type::kI64 && node->input(0)->type == Type::kI32 &&
          range_of(node->input(0)).low >= 0) {
        node->op = Op::kBitcast;
      }
    }
  }
}

bool faults_on_null(const Node& node, const Node& check) {
  if (node.input_count == 0 || node.input(0) != check.input(0)) return false;
  // A guard has one origin for both of its exits.
  if (is_type_test(node))
    return node.is(Node::kLeftNonNull) && node.op == Op::kGuard && node.method == check.method && node.bci == check.bci;
  return node.op == Op::kLoadField || node.op == Op::kStoreField || node.op == Op::kArrayLength ||
         node.op == Op::kClassOf;
}

// With no effect in between, the check's state is as good at the access.
bool leave_to_access(const Node& check, std::span<Node* const> following) {
  if (check.op != Op::kGuard || check.condition != Condition::kNotEqual || check.input(0)->type != Type::kRef ||
      !check.input(1)->is_constant() || check.input(0)->has(kFloating) || check.is(Node::kStaysInPlace) ||
      check.trap == Trap::kUnreached) {
    return false;
  }
  for (Node* node : following.first(std::min(following.size(), kMaxDistanceToAccess))) {
    if (faults_on_null(*node, check) && (node->op != Op::kGuard || check.trap == Trap::kNullCheck)) {
      node->flags |= Node::kChecksNull;
      if (node->op == Op::kGuard) return true;
      node->state = check.state;
      node->trap = check.trap;
      node->method = check.method;
      node->bci = check.bci;
      return true;
    }
    const bool uses_object = std::ranges::contains(node->inputs(), check.input(0));
    if (uses_object || !(node->has(kPure | kReads) || node->op == Op::kGuard) || node->is(Node::kVolatile)) break;
  }
  return false;
}

void make_null_checks_implicit(Block& block) {
  size_t kept = 0;
  for (size_t index = 0; index < block.nodes.size(); ++index) {
    if (!leave_to_access(*block.nodes[index], std::span(block.nodes).subspan(index + 1)))
      block.nodes[kept++] = block.nodes[index];
  }
  block.nodes.resize(kept);
}

SideTable<uint32_t> count_uses(Graph& graph) {
  const SideTable<uint32_t> uses(graph.arena, graph.node_count());
  std::vector<const Node*> work;
  for (const Block* block : graph.blocks) {
    work.append_range(block->phis);
    work.append_range(block->nodes);
    while (!work.empty()) {
      const Node* node = work.back();
      work.pop_back();
      const auto use = [&](const Node* input) {
        if (input != nullptr && uses[input]++ == 0 && input->has(kFloating)) work.push_back(input);
      };
      std::ranges::for_each(node->inputs(), use);
      use(node->state);
    }
  }
  return uses;
}

void set_test(Node& node, const Test& test) {
  node.condition = test.condition;
  node.input(0) = test.left;
  node.input(1) = test.right;
}

// Makes a guard or branch take over the work of the node just before it, which nothing else uses.
bool absorb(Node& user, const Node& operand) {
  if (user.condition >= Condition::kNoCommonBits || is_float(operand.type)) return false;
  const Test test = user.input(0) == &operand ? Test::of(user) : Test::of(user).swapped();
  if (test.left != &operand) return false;
  const bool is_equality = test.condition <= Condition::kNotEqual;
  if (operand.op == Op::kAnd && is_equality && test.right->is_constant(0)) {
    set_test(user, {test.condition == Condition::kEqual ? Condition::kNoCommonBits : Condition::kCommonBits,
                    operand.input(0), operand.input(1)});
    return true;
  }
  if (operand.op != Op::kLoadField && operand.op != Op::kArrayLength) return false;
  const BasicType type = operand.op == Op::kArrayLength ? BasicType::kInt : operand.memory_type;
  if (size_of(type) < sizeof(int32_t)) {
    const bool is_small_constant =
        test.right->is_constant() && test.right->integer() >= 0 && test.right->integer() <= INT8_MAX;
    if (!is_equality || !is_small_constant || size_of(type) != 1) return false;
  }
  if (operand.is(Node::kChecksNull)) {
    if (user.op == Op::kGuard &&
        (operand.trap != Trap::kNullCheck || user.method != operand.method || user.bci != operand.bci))
      return false;
    user.flags |= Node::kChecksNull;
    if (user.op == Op::kBranch) {
      user.state = operand.state;
      user.trap = operand.trap;
      user.method = operand.method;
      user.bci = operand.bci;
    }
  }
  set_test(user, {test.condition, operand.input(0), test.right});
  user.flags |= Node::kLoadsLeft;
  user.memory_type = type;
  user.value = operand.op == Op::kArrayLength ? kArrayLengthOffset : operand.value;
  return true;
}

void merge_into_tests(Block& block, const SideTable<uint32_t>& uses) {
  size_t kept = 0;
  for (Node* node : block.nodes) {
    const bool is_test = node->op == Op::kGuard || node->op == Op::kBranch;
    if (is_test && kept > 0 && uses[block.nodes[kept - 1]] == 1 && absorb(*node, *block.nodes[kept - 1])) --kept;
    block.nodes[kept++] = node;
  }
  block.nodes.resize(kept);
}

}  // namespace

void lower(Graph& graph) {
  drop_refinements(graph);
  fold_displacements(graph);
  drop_sign_extensions(graph);
  remove_dead_code(graph);
  const SideTable<uint32_t> uses = count_uses(graph);
  for (Block* block : graph.blocks) {
    make_null_checks_implicit(*block);
    merge_into_tests(*block, uses);
  }
}

}  // namespace hearth::opt
