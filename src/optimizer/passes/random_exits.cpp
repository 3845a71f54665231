// The stress mode `deoptimize`. It runs last, so that it tries the states that the other passes have left.

#include "base/options.h"
#include "optimizer/passes/passes.h"

namespace hearth::opt {
namespace {

constexpr uint64_t kChancesPerExit = 16;

// A linear congruential generator that the code of all threads steps.
constinit int64_t generator = 0;

bool may_resume_before(const Node& node) {
  if (node.state == nullptr || node.op == Op::kLock || node.state->resume == Resume::kInCall ||
      node.state->resume == Resume::kLeaving)
    return false;
  // A guard on the result of a kernel has a state from before the kernel, which is good only if the guard fails.
  return node.op != Op::kDeoptimize && !(node.trap == Trap::kIntrinsic && node.is(Node::kStaysInPlace));
}

void append_exit(Graph& graph, Block* block, Node* state) {
  const auto append = [&](Node* node) {
    Graph::append(block, node);
    return node;
  };
  Node* address = graph.long_constant(static_cast<int64_t>(address_of(&generator)));
  Node* last = append(graph.make(Op::kLoadUnsafe, Type::kI64, {graph.null(), address}));
  Node* product = append(graph.make(Op::kMul, Type::kI64, {last, graph.long_constant(6364136223846793005)}));
  Node* next = append(graph.make(
      Op::kAdd, Type::kI64,
      {product, graph.long_constant(static_cast<int64_t>(2 * static_cast<uint64_t>(options().stress_seed) + 1))}));
  append(graph.make(Op::kStoreUnsafe, Type::kVoid, {graph.null(), address, next}))->memory_type = last->memory_type =
      BasicType::kLong;
  Node* threshold = graph.long_constant(static_cast<int64_t>(UINT64_MAX / kChancesPerExit / options().stress_interval));
  Node* guard = append(graph.make(Op::kGuard, Type::kVoid, Test{Condition::kAbove, next, threshold}));
  guard->trap = Trap::kStress;
  guard->state = state;
  guard->method = state->method;
  guard->bci = state->bci;
}

}  // namespace

void add_random_exits(Graph& graph) {
  if (!stress(Stress::kDeoptimize)) return;
  for (Block* block : graph.blocks) {
    const std::vector<Node*> nodes(block->nodes.begin(), block->nodes.end());
    block->nodes.clear();
    for (Node* node : nodes) {
      if (may_resume_before(*node)) append_exit(graph, block, node->state);
      block->nodes.push_back(node);
    }
  }
}

}  // namespace hearth::opt
