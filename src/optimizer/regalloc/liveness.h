#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "optimizer/il/graph.h"

namespace hearth::opt {

class BitSet {
 public:
  BitSet() = default;
  BitSet(Arena& arena, size_t size) : words_(arena.make_array<uint64_t>((size + 63) / 64)) {}

  bool contains(uint32_t index) const {
    return index / 64 < words_.size() && (words_[index / 64] >> index % 64 & 1) != 0;
  }
  // Says whether it was absent.
  bool insert(uint32_t index) const {
    const uint64_t bit = uint64_t{1} << index % 64;
    return (std::exchange(words_[index / 64], words_[index / 64] | bit) & bit) == 0;
  }
  void erase(uint32_t index) const { words_[index / 64] &= ~(uint64_t{1} << index % 64); }
  // `other` is no larger.
  void insert_all(const BitSet& other) const {
    for (size_t word = 0; word < other.words_.size(); ++word) words_[word] |= other.words_[word];
  }
  void erase_all(const BitSet& other) const {
    for (size_t word = 0; word < other.words_.size(); ++word) words_[word] &= ~other.words_[word];
  }
  // Those that are also in `filter`, which is no smaller.
  template <class Visit>
  void for_each_in(const BitSet& filter, Visit visit) const {
    for (size_t word = 0; word < words_.size(); ++word) {
      for (uint64_t bits = words_[word] & filter.words_[word]; bits != 0; bits &= bits - 1)
        visit(word * 64 + std::countr_zero(bits));
    }
  }
  template <class Visit>
  void for_each(Visit visit) const {
    for_each_in(*this, visit);
  }

 private:
  std::span<uint64_t> words_;
};

// Which values are live between blocks. Values are numbered, those that leave their own block first.
class Liveness {
 public:
  explicit Liveness(Graph& graph);

  uint32_t number_of(const Node* value) const { return numbers_[value] - 1; }
  std::span<const Node* const> values() const { return values_; }
  // Without the block's phis.
  const BitSet& live_in(const Block* block) const { return live_in_[block->index]; }
  // With the inputs of the successor's phis.
  const BitSet& live_out(const Block* block) const { return live_out_[block->index]; }

  // Gives the values for which `slots` is not negative their slots, and returns the number of those. Values share
  // one if their lifetimes, taken without holes, are apart.
  int32_t assign_slots(std::vector<int32_t>& slots) const;

 private:
  void number(const Node* value);
  void find_live_sets(uint32_t shared_count);

  Graph& graph_;
  SideTable<uint32_t> numbers_;  // Plus one.
  std::vector<const Node*> values_;
  std::vector<BitSet> live_in_;
  std::vector<BitSet> live_out_;
  // Positions in reverse postorder.
  SideTable<uint32_t> first_position_;
  SideTable<uint32_t> last_position_;
};

}  // namespace hearth::opt
