#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace hearth {

// Best-fit allocation of ranges in [0, capacity), with coalescing. It never touches the memory that it hands out.
class FreeSpace {
 public:
  struct Range {
    uint32_t start;
    uint32_t size;
  };

  FreeSpace() = default;
  explicit FreeSpace(uint32_t capacity) : capacity_(capacity) {}

  std::optional<uint32_t> take(uint32_t size);
  // Returns the whole free range that now includes it.
  Range give_back(Range range);

  uint32_t capacity() const { return capacity_; }
  uint32_t used() const { return used_; }
  uint32_t frontier() const { return frontier_; }

 private:
  void add_hole(Range hole);
  void remove_hole(Range hole);

  uint32_t capacity_ = 0;
  uint32_t used_ = 0;
  uint32_t frontier_ = 0;  // Everything from here up is free, and no hole touches it.
  std::map<uint32_t, uint32_t> holes_by_start_;
  std::set<std::pair<uint32_t, uint32_t>> holes_by_size_;
};

}  // namespace hearth
