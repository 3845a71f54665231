#pragma once

// Control flow in which every loop is entered at its header. A *region* is one copy of one basic block: where a loop
// has a second entry, the part from there to the header is copied.

#include <cstdint>
#include <span>
#include <vector>

namespace hearth::opt {

class RegionGraph {
 public:
  using Index = uint32_t;

  struct Region {
    uint32_t block;
    uint32_t first_successor = 0;
    uint32_t successor_count = 0;
    std::vector<Index> loop = {};  // If it is a loop's header: all the members.

    bool is_loop_header() const { return !loop.empty(); }
  };

  // The first is the entry.
  Index add_region(uint32_t block);
  // Those of one region are added one after another.
  void add_successor(Index from, Index to);
  // Finds the loops, and renumbers the regions in reverse postorder. False if it would take too many copies.
  bool finish();

  std::span<const Region> regions() const { return regions_; }
  // Once finished, they are in the order of their blocks.
  std::span<const Index> successors_of(const Region& region) const {
    return std::span(successors_).subspan(region.first_successor, region.successor_count);
  }

 private:
  std::span<Index> successors_of(Index region) {
    return std::span(successors_).subspan(regions_[region].first_successor, regions_[region].successor_count);
  }
  void order();
  // False if it had to copy, which leaves the regions out of order.
  bool find_loops();
  void copy_side_entries(Index header, std::vector<bool> reaches_back_edge);

  std::vector<Region> regions_;
  std::vector<Index> successors_;
};

}  // namespace hearth::opt
