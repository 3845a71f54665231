#pragma once

// The scalar side of vectorizing a loop. Its body is read as expressions without control flow, in which all that is
// invariant has been computed beforehand. The graph stays as it is until the nodes that this collects are placed.

#include <optional>
#include <utility>
#include <vector>

#include "optimizer/il/graph.h"

namespace hearth::opt {

// A sum of multiples of invariants and of the header's phis, modulo 2^32.
struct Linear {
  std::vector<std::pair<Node*, uint32_t>> terms;  // By node id.
  uint32_t constant = 0;
};

// Scalar code that waits to be placed in a block.
class PendingCode {
 public:
  PendingCode(Graph& graph, Block* block) : graph_(graph), block_(block) {}

  Node* add(Node* node);
  Node* add(Op op, Type type, std::initializer_list<Node*> inputs) { return add(graph_.make(op, type, inputs)); }
  Node* add(Op op, Node* x, Node* y) { return add(op, x->type, {x, y}); }
  Block* block() const { return block_; }
  const std::vector<Node*>& nodes() const { return nodes_; }

 private:
  Graph& graph_;
  Block* block_;
  std::vector<Node*> nodes_;
};

class FlatBody {
 public:
  FlatBody(Graph& graph, const Loop& loop);

  // The same value as an expression whose leaves are invariants, the header's phis, and the loop's own nodes that are
  // not pure. Its other nodes are in no block.
  Node* flat(Node* value);
  Test flat(const Test& test) { return {test.condition, flat(test.left), flat(test.right)}; }
  // A node of such an expression, from flat operands.
  Node* make(Node* node);
  Node* make(Op op, Node* x, Node* y) { return make(graph_.make(op, x->type, {x, y})); }
  Node* choose(const Test& test, Node* chosen, Node* otherwise);
  bool is_invariant(const Node* flat_value) const {
    return flat_value->block != nullptr ? !loop_.contains(flat_value) : flat_value->has(kFloating);
  }
  // Whether all that makes it safe to use this input has been established before the loop.
  bool is_checked_before_loop(Node* input);

  // What a value is at the end of `block`, given `at` for each block that it is known for.
  Node* value_by_paths(Block* block, FunctionRef<Node*(Block* successor)> at);
  bool is_unconditional(const Block* block) const { return block->dominates(loop_.latch()); }
  bool forks(const Block* block) const;

  std::optional<Linear> linear(Node* flat_value) const;
  std::optional<int32_t> step_of(Node* phi);
  std::optional<int32_t> stride_of(const Linear& sum);

  PendingCode& before_loop() { return before_loop_; }
  // Loads that count as invariant on condition that no store reaches them.
  const std::vector<Node*>& hoisted_loads() const { return hoisted_loads_; }

 private:
  Node* flatten(Node* node);
  Node* flatten_merge(Node* phi);
  Node* flatten_guard(Node* guard);

  Graph& graph_;
  const Loop& loop_;
  LocationSet written_;
  PendingCode before_loop_;
  std::vector<std::pair<Node*, Node*>> flattened_;
  std::vector<Node*> hoisted_guards_;
  std::vector<Node*> hoisted_loads_;
};

}  // namespace hearth::opt
