#pragma once

// A graph is reducible and has no critical edge. A loop header has two predecessors: the preheader, which ends in a
// Checkpoint at the header and a Goto, and then the one latch.

#include <cstdint>
#include <deque>
#include <initializer_list>
#include <span>
#include <vector>

#include "base/arena.h"
#include "base/function_ref.h"
#include "optimizer/il/node.h"

namespace hearth::opt {

template <class T>
struct ArenaAllocator {
  using value_type = T;

  ArenaAllocator(Arena& owner) : arena(&owner) {}  // NOLINT(google-explicit-constructor)
  template <class U>
  ArenaAllocator(const ArenaAllocator<U>& other) : arena(other.arena) {}  // NOLINT(google-explicit-constructor)
  T* allocate(size_t count) { return arena->make_array<T>(count).data(); }
  void deallocate(T* /*memory*/, size_t /*count*/) {}
  bool operator==(const ArenaAllocator&) const = default;

  Arena* arena;
};

template <class T>
using List = std::vector<T, ArenaAllocator<T>>;

struct Loop {
  Block* header;
  Loop* parent;
  uint32_t last_index;  // Its blocks are those from the header's index to this one.
  uint32_t depth;
  bool is_innermost;

  bool contains(const Block* block) const;
  bool contains(const Node* node) const { return node->block != nullptr && contains(node->block); }
  Block* preheader() const;
  Block* latch() const;
};

struct Block {
  Block(Arena& arena, uint32_t block_id)
      : id(block_id), phis(arena), nodes(arena), predecessors(arena), successors(arena) {}

  Node* terminator() const { return nodes.back(); }
  bool is_loop_header() const { return loop != nullptr && loop->header == this; }
  size_t index_of_predecessor(const Block* predecessor) const;
  void insert_before_terminator(Node* node);

  void set_dominator(Block* immediate);
  bool dominates(const Block* other) const { return other->ancestor_at(depth) == this; }
  static Block* common_dominator(Block* one, Block* other);

  uint32_t id;
  float frequency = 1;  // Executions for each entry to the compiled code.
  List<Node*> phis;
  List<Node*> nodes;  // The last is the terminator.
  List<Block*> predecessors;
  List<Block*> successors;
  Block* dominator = nullptr;
  // Set by `order_blocks`.
  uint32_t index = 0;
  Loop* loop = nullptr;

 private:
  const Block* ancestor_at(uint32_t wanted_depth) const;

  uint32_t depth = 0;
  const Block* far_dominator = this;  // A skew-binary jump pointer, so that ancestors are found in logarithmic time.
};

inline bool Loop::contains(const Block* block) const {
  return block->index >= header->index && block->index <= last_index;
}
inline Block* Loop::preheader() const { return header->predecessors[0]; }
inline Block* Loop::latch() const { return header->predecessors[1]; }

class Graph {
 public:
  explicit Graph(Arena& owner) : arena(owner), blocks(owner), loops(owner), constants_(owner) {}

  Block* new_block(float frequency);
  // The node is in no block yet.
  Node* make(Op op, Type type, std::span<Node* const> inputs);
  Node* make(Op op, Type type, std::initializer_list<Node*> inputs = {}) { return make(op, type, std::span(inputs)); }
  Node* make(Op op, Type type, const Test& test, std::initializer_list<Node*> more_inputs = {});
  Node* make_with_inputs(Op op, Type type, size_t count);  // All null.
  Node* clone(const Node& original);
  Node* add_phi(Block* block, Type type, size_t input_count);

  // Equal constants are the same node.
  Node* constant(Type type, int64_t bits);
  Node* int_constant(int32_t number) { return constant(Type::kI32, number); }
  Node* long_constant(int64_t number) { return constant(Type::kI64, number); }
  Node* null() { return constant(Type::kRef, 0); }
  Node* class_constant(const Class& cls) { return floating(Op::kClassConstant, Type::kI32, 0, &cls); }
  Node* floating(Op op, Type type, int64_t value, const void* subject);

  static void append(Block* block, Node* node);
  static void link(Block* from, Block* to);
  void end_with_goto(Block* from, Block* to);
  // Also removes the phis' inputs for it.
  static void remove_predecessor(Block* block, const Block* predecessor);
  // Makes a Branch or Switch a Goto.
  void keep_only_successor(Block* block, size_t index);

  uint32_t node_count() const { return node_count_; }
  uint32_t block_count() const { return block_count_; }
  std::span<Block* const> blocks_of(const Loop& loop) const {
    return std::span(blocks).subspan(loop.header->index, loop.last_index - loop.header->index + 1);
  }

  Arena& arena;
  // After `order_blocks`: the reachable ones in reverse postorder, with each loop's contiguous. The entry is first.
  List<Block*> blocks;
  List<Loop*> loops;  // Outer before inner.

 private:
  List<Node*> constants_;  // Open-addressed.
  uint32_t constant_count_ = 0;
  uint32_t node_count_ = 0;
  uint32_t block_count_ = 0;
};

// Drops unreachable blocks, joins straight lines, and recomputes the order, the loops and the dominators.
void order_blocks(Graph& graph);

// Redirects every input, those of states included, past replaced nodes, and drops those from their blocks.
void apply_replacements(Graph& graph);

// Each value that a state needs: those of its callers and of its virtual objects too. Constants are left out, and
// a value may come more than once.
void for_each_state_value(const Node* state, FunctionRef<void(Node*)> visit);

// A value for each node or block, by id, for those that exist when it is made. All-zero bytes are the first value.
template <class T>
class SideTable {
 public:
  SideTable(Arena& arena, size_t size) : values_(arena.make_array<T>(size)) {}
  template <class Key>
  T& operator[](const Key* key) const {
    return values_[key->id];
  }
  size_t size() const { return values_.size(); }
  template <class Key>
  bool covers(const Key* key) const {
    return key->id < values_.size();
  }

 private:
  std::span<T> values_;
};

}  // namespace hearth::opt
