#pragma once

// A method's control flow and the liveness of its locals, from the bytecode.
//
// For an entry in mid-loop, the rest of the current iteration of each enclosing loop is a copy of its own, so that the
// loops keep their headers and their nesting.

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "optimizer/builder/basic_blocks.h"
#include "optimizer/builder/live_locals.h"
#include "optimizer/builder/region_graph.h"

namespace hearth::opt {

class MethodShape {
 public:
  using Region = RegionGraph::Region;
  using Handler = BasicBlocks::Handler;

  MethodShape(const Method& method, std::optional<uint32_t> entry_bci);

  // Why the method cannot be optimized; empty if it can.
  std::string_view obstacle() const { return obstacle_; }

  // In reverse postorder; the first is the entry.
  std::span<const Region> regions() const { return graph_.regions(); }
  uint32_t start_of(const Region& region) const { return blocks_[region.block].start; }
  uint32_t end_of(const Region& region) const { return blocks_[region.block].end; }
  // The region that an edge from `from` to `bci` leads to, if there is such an edge.
  std::optional<uint32_t> region_at(const Region& from, uint32_t bci) const;
  std::span<const Handler> handlers() const { return blocks_.handlers(); }

  // `bci` is in the region, or is where its code goes on without a jsr or ret.
  LiveSet live_before(const Region& region, uint32_t bci) const {
    return live_.before(blocks_.at(blocks_.context_of(region.block), bci), bci);
  }
  Type type_of_live_local_at_entry(uint32_t local) const { return live_.type_at_start(regions()[0].block, local); }
  // By local.
  std::vector<bool> assigned_in_loop(const Region& header) const;
  // Bytes of bytecode that the profile does not rule out.
  uint32_t reached_size() const { return reached_size_; }

 private:
  struct Range {
    uint32_t header;
    uint32_t last_back_edge;
  };

  std::vector<Range> loops_around(uint32_t bci) const;
  void find_regions(uint32_t entry_bci, std::span<const Range> enclosing_loops);
  void measure_reached_size();

  const Method& method_;
  BasicBlocks blocks_;
  LiveLocals live_;
  RegionGraph graph_;
  std::string_view obstacle_;
  uint32_t reached_size_ = 0;
};

}  // namespace hearth::opt
