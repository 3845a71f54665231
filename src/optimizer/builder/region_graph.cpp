#include "optimizer/builder/region_graph.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace hearth::opt {
namespace {

using Index = RegionGraph::Index;

constexpr Index kNone = UINT32_MAX;
// Copying can take exponentially many regions, though not for the code of any compiler.
constexpr size_t kMaxGrowth = 6;
constexpr size_t kFreeRegions = 200;
constexpr int kMaxRounds = 100;

}  // namespace

Index RegionGraph::add_region(uint32_t block) {
  regions_.push_back({block});
  return regions_.size() - 1;
}

void RegionGraph::add_successor(Index from, Index to) {
  if (regions_[from].successor_count++ == 0) regions_[from].first_successor = successors_.size();
  successors_.push_back(to);
}

bool RegionGraph::finish() {
  const size_t limit = kFreeRegions + kMaxGrowth * regions_.size();
  for (int round = 0; order(), !find_loops(); ++round) {
    if (round == kMaxRounds || regions_.size() > limit) return false;
  }
  for (Index index = 0; index < regions_.size(); ++index)
    std::ranges::sort(successors_of(index), {}, [this](Index next) { return regions_[next].block; });
  return true;
}

void RegionGraph::order() {
  // An entry with this bit finishes a region whose successors have all been visited.
  constexpr Index kFinish = Index{1} << 31;
  std::vector<Index> renumbered(regions_.size(), kNone);
  std::vector<Index> work{0};
  std::vector<Index> postorder;
  while (!work.empty()) {
    const Index index = work.back();
    work.pop_back();
    if ((index & kFinish) != 0) {
      postorder.push_back(index & ~kFinish);
    } else if (std::exchange(renumbered[index], 0) == kNone) {
      work.push_back(index | kFinish);
      work.insert(work.end(), successors_of(index).rbegin(), successors_of(index).rend());
    }
  }
  std::vector<Region> ordered;
  ordered.reserve(postorder.size());
  for (const Index index : std::views::reverse(postorder)) {
    renumbered[index] = ordered.size();
    ordered.push_back({regions_[index].block, regions_[index].first_successor, regions_[index].successor_count});
  }
  regions_ = std::move(ordered);
  for (Index index = 0; index < regions_.size(); ++index) {
    for (Index& next : successors_of(index)) next = renumbered[next];
  }
}

bool RegionGraph::find_loops() {
  const auto closes_loop = [this](Index index) {
    return std::ranges::any_of(successors_of(index), [index](Index next) { return next <= index; });
  };
  const auto indices = std::views::iota(Index{0}, static_cast<Index>(regions_.size()));
  if (std::ranges::none_of(indices, closes_loop)) return true;
  std::vector<std::vector<Index>> predecessors(regions_.size());
  for (const Index index : indices) {
    for (const Index next : successors_of(index)) predecessors[next].push_back(index);
  }
  for (const Index header : indices) {
    if (predecessors[header].empty() || predecessors[header].back() < header) continue;
    std::vector<Index> members{header};
    std::vector<bool> is_member(regions_.size());
    is_member[header] = true;
    bool has_side_entry = false;
    for (size_t next = 0; next < members.size(); ++next) {
      for (const Index from : predecessors[members[next]]) {
        has_side_entry |= next != 0 && from < header;
        if (from < header || is_member[from]) continue;
        is_member[from] = true;
        members.push_back(from);
      }
    }
    if (has_side_entry) {
      copy_side_entries(header, std::move(is_member));
      return false;
    }
    regions_[header].loop = std::move(members);
  }
  return true;
}

void RegionGraph::copy_side_entries(Index header, std::vector<bool> reaches_back_edge) {
  const size_t count = regions_.size();
  std::vector<bool> is_inside(count);  // The loop, without its header.
  for (std::vector<Index> work{header}; !work.empty();) {
    const Index index = work.back();
    work.pop_back();
    for (const Index next : successors_of(index)) {
      if (next == header || !reaches_back_edge[next] || is_inside[next]) continue;
      is_inside[next] = true;
      work.push_back(next);
    }
  }
  std::vector<Index> copies(count, kNone);
  const auto copy_of = [&](Index original) {
    if (copies[original] != kNone) return copies[original];
    const Index copy = copies[original] = add_region(regions_[original].block);
    for (uint32_t each = 0; each < regions_[original].successor_count; ++each)
      add_successor(copy, successors_of(original)[each]);
    return copy;
  };
  // The copies are outside too, and get their turn.
  for (Index index = 0; index < regions_.size(); ++index) {
    if (index == header || (index < count && is_inside[index])) continue;
    for (uint32_t each = 0; each < regions_[index].successor_count; ++each) {
      if (const Index next = successors_of(index)[each]; is_inside[next]) {
        const Index copy = copy_of(next);
        successors_of(index)[each] = copy;
      }
    }
  }
}

}  // namespace hearth::opt
