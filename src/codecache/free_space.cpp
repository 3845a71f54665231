#include "codecache/free_space.h"

namespace hearth {

void FreeSpace::add_hole(Range hole) {
  holes_by_start_.emplace(hole.start, hole.size);
  holes_by_size_.emplace(hole.size, hole.start);
}

void FreeSpace::remove_hole(Range hole) {
  holes_by_start_.erase(hole.start);
  holes_by_size_.erase({hole.size, hole.start});
}

std::optional<uint32_t> FreeSpace::take(uint32_t size) {
  uint32_t start = frontier_;
  if (const auto fit = holes_by_size_.lower_bound({size, 0}); fit != holes_by_size_.end()) {
    const Range hole{fit->second, fit->first};
    remove_hole(hole);
    if (hole.size > size) add_hole({hole.start + size, hole.size - size});
    start = hole.start;
  } else if (size <= capacity_ - frontier_) {
    frontier_ += size;
  } else {
    return std::nullopt;
  }
  used_ += size;
  return start;
}

FreeSpace::Range FreeSpace::give_back(Range range) {
  used_ -= range.size;
  if (const auto after = holes_by_start_.find(range.start + range.size); after != holes_by_start_.end()) {
    range.size += after->second;
    remove_hole({after->first, after->second});
  }
  if (auto before = holes_by_start_.lower_bound(range.start); before != holes_by_start_.begin()) {
    --before;
    const Range hole{before->first, before->second};
    if (hole.start + hole.size == range.start) {
      range = {hole.start, hole.size + range.size};
      remove_hole(hole);
    }
  }
  if (range.start + range.size == frontier_) {
    frontier_ = range.start;
    return {range.start, capacity_ - range.start};
  }
  add_hole(range);
  return range;
}

}  // namespace hearth
