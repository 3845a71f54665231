#pragma once

// A method's control flow and the liveness of its locals, from the bytecode.
//
// For an entry in mid-loop, the rest of the current iteration of each enclosing loop is a copy of its own, so that
// every loop is still entered at its header. A *region* is one copy of one basic block.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "classfile/class_file_tables.h"
#include "model/method.h"
#include "optimizer/il/node.h"

namespace hearth::opt {

class MethodShape {
 public:
  struct Region {
    uint32_t block;
    uint32_t copy;  // How many of the loops around the entry have not yet been entered at their header.
    bool is_loop_header = false;
    std::vector<bool> assigned_in_loop = {};  // By local.
  };
  struct Handler : ExceptionHandler {
    bool has_run;
  };

  MethodShape(const Method& method, std::optional<uint32_t> entry_bci);

  // Why the method cannot be optimized; empty if it can.
  std::string_view obstacle() const { return obstacle_; }

  // In reverse postorder; the first is the entry.
  std::span<const Region> regions() const { return regions_; }
  uint32_t start_of(const Region& region) const { return blocks_[region.block].start; }
  uint32_t end_of(const Region& region) const { return blocks_[region.block].end; }
  // The region that an edge from `from` to `bci` leads to.
  uint32_t region_at(const Region& from, uint32_t bci) const {
    return region_indices_[slot_for(from.copy, block_at_[bci])];
  }
  std::span<const Handler> handlers() const { return handlers_; }

  // Before the instruction. A long or double is live in its second slot.
  bool is_live(uint32_t bci, uint32_t local) const { return (live_[bci * words_ + local / 64] >> local % 64 & 1) != 0; }
  Type type_of_live_local(uint32_t bci, uint32_t local) const;
  // Bytes of bytecode that the profile does not rule out.
  uint32_t reached_size() const { return reached_size_; }
  bool has_loops() const { return has_loops_; }

 private:
  struct BasicBlock {
    uint32_t start;
    uint32_t end;
    uint32_t last;  // The bci of its last instruction.
    bool throws_explicitly = false;
  };

  void find_blocks();
  template <class Visit>
  void for_each_successor(const BasicBlock& block, bool all_handlers, Visit visit) const;
  void find_live_locals();
  void find_enclosing_loops(uint32_t entry_bci);
  size_t slot_for(uint32_t from_copy, uint32_t block) const;
  void order_regions(uint32_t entry_bci);
  void analyse_loop(uint32_t header, const std::vector<std::vector<uint32_t>>& predecessors);
  void measure_reached_size();

  const Method& method_;
  std::string_view obstacle_;
  std::vector<Handler> handlers_;
  std::vector<BasicBlock> blocks_;
  std::vector<uint16_t> block_at_;  // By the bci of a block's start.
  std::vector<uint16_t> instructions_;
  size_t words_;
  std::vector<uint64_t> live_;
  std::vector<std::pair<uint32_t, uint32_t>> enclosing_loops_;  // Header and last back edge, outermost first.
  std::vector<uint32_t> region_indices_;                        // By copy, then block.
  std::vector<Region> regions_;
  uint32_t reached_size_ = 0;
  bool has_loops_ = false;
};

}  // namespace hearth::opt
