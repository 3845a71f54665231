#pragma once

// Appends nodes to blocks, leaving out each that something already there makes needless: it folds, numbers values,
// forwards stores to loads, and decides tests from the checks and branches that dominate them. The builder runs it as
// it goes, and the `gvn` pass over the finished graph. Blocks are entered after their forward predecessors.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "optimizer/il/graph.h"
#include "optimizer/il/simplify.h"

namespace hearth::opt {

class Reducer {
 public:
  explicit Reducer(Graph& graph);

  // Starts a block from those of its predecessors that have been entered. For a loop header, `written_in_loop` is
  // what the loop may write.
  void enter(Block* block, LocationSet written_in_loop = 0);
  // Goes on with a block that was entered and left unfinished.
  void resume(Block* block) { block_ = block; }
  Block* block() const { return block_; }
  bool has_entered(const Block* block) const { return block->id < memories_.size() && memories_[block->id] != nullptr; }

  // Returns what stands for the node. A Guard that always fails is kept.
  Node* add(Node* node);
  // Makes the test canonical, and says whether it holds here if that is known.
  std::optional<bool> decide(Test& test);
  // The same reference, with all that is known of it here.
  Node* best(Node* value) const;
  // What stands for a phi of this block, whose inputs are all there.
  Node* reduce_phi(Node* phi);

 private:
  // For each location, a number that changes whenever it may have been written.
  using Memory = std::array<uint32_t, kLocationCount>;

  struct Key {
    Op op;
    Type type;
    uint8_t detail;
    uint32_t version;
    int64_t value;
    const Node* inputs[4];

    bool operator==(const Key&) const = default;
    size_t hash() const;
  };
  struct Entry {
    Key key;
    Node* result;
    Block* block;
    Entry* next;
  };
  struct Refinement {
    Node* node;
    const Refinement* earlier;
  };

  Memory& memory() const { return *memories_[block_->id]; }
  void overwrite(LocationSet locations);
  Key key_of(const Node& node, Op op, size_t input_count) const;
  static Key key_of(const Test& test);
  const Entry* find(const Key& key) const;
  void remember(const Key& key, Node* result);
  void assume(const Test& test);

  Node* append(Node* node);
  Node* append_refinement(Node* refinement);
  Node* add_numbered(Node* node);
  Node* add_guard(Node* guard);
  Node* add_store(Node* store);
  Node* narrow(BasicType type, Node* value);

  Graph& graph_;
  Block* block_ = nullptr;
  std::vector<Memory*> memories_;  // By block: as of its last node.
  uint32_t last_version_ = 0;
  std::vector<Entry*> buckets_;
  size_t entry_count_ = 0;
  std::vector<const Refinement*> refinements_;  // By the id of the base value; the latest first.
};

}  // namespace hearth::opt
