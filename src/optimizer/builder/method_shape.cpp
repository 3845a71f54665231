#include "optimizer/builder/method_shape.h"

#include <algorithm>
#include <map>

#include "optimizer/builder/vm_view.h"

namespace hearth::opt {
namespace {

constexpr size_t kMaxEnclosingLoops = 8;
constexpr uint32_t kNone = UINT32_MAX;

}  // namespace

MethodShape::MethodShape(const Method& method, std::optional<uint32_t> entry_bci)
    : method_(method), blocks_(method), live_(method, blocks_), obstacle_(blocks_.obstacle()) {
  if (!obstacle_.empty()) return;
  if (!blocks_.exists(blocks_.at(0, entry_bci.value_or(0)))) obstacle_ = "the loop is in a subroutine";
  if (!live_.analyse()) obstacle_ = "too many locals for its size";
  if (!obstacle_.empty()) return;
  find_regions(entry_bci.value_or(0), entry_bci ? loops_around(*entry_bci) : std::vector<Range>());
  if (!graph_.finish()) {
    obstacle_ = "too many loops with several entries";
    return;
  }
  measure_reached_size();
}

// Outermost first. Compilers lay a loop out in one piece, so its range of bytecode stands for it. Where that is wrong,
// RegionGraph has more to copy.
std::vector<MethodShape::Range> MethodShape::loops_around(uint32_t bci) const {
  std::map<uint32_t, uint32_t> ends;
  for (BasicBlocks::Id id = 0; id < blocks_.id_limit() && blocks_.context_of(id) == 0; ++id) {
    const Instruction last(method_.code, blocks_[id].last);
    last.for_each_target([&](uint32_t target) {
      if (target < bci && last.bci() >= bci && !is_jsr(last.opcode())) ends[target] = last.bci();
    });
  }
  std::vector<Range> loops;
  for (const auto& [header, end] : ends) {
    if (loops.size() < kMaxEnclosingLoops) loops.push_back({header, end});
  }
  return loops;
}

void MethodShape::find_regions(uint32_t entry_bci, std::span<const Range> enclosing_loops) {
  // A region's copy is the number of enclosing loops that have not yet been entered at their header.
  std::vector<uint32_t> copies;
  std::vector<uint32_t> indices((enclosing_loops.size() + 1) * blocks_.id_limit(), kNone);
  const auto region_for = [&](uint32_t from_copy, BasicBlocks::Id block) {
    const uint32_t bci = blocks_[block].start;
    uint32_t copy = blocks_.context_of(block) != 0 ? from_copy : 0;
    while (copy < from_copy && enclosing_loops[copy].header < bci && bci <= enclosing_loops[copy].last_back_edge)
      ++copy;
    uint32_t& index = indices[copy * blocks_.id_limit() + block];
    if (index == kNone) {
      index = graph_.add_region(block);
      copies.push_back(copy);
    }
    return index;
  };
  region_for(enclosing_loops.size(), blocks_.at(0, entry_bci));
  for (uint32_t index = 0; index < regions().size(); ++index) {
    blocks_.for_each_successor(regions()[index].block, false, [&](BasicBlocks::Id next) {
      graph_.add_successor(index, region_for(copies[index], next));
    });
  }
}

std::optional<uint32_t> MethodShape::region_at(const Region& from, uint32_t bci) const {
  const std::span<const uint32_t> successors = graph_.successors_of(from);
  const auto start = [this](uint32_t index) { return start_of(regions()[index]); };
  // Within a context, blocks are in the order of their bcis.
  const auto found = blocks_.context_count() == 1 ? std::ranges::lower_bound(successors, bci, {}, start)
                                                  : std::ranges::find(successors, bci, start);
  return found != successors.end() && start(*found) == bci ? std::optional(*found) : std::nullopt;
}

std::vector<bool> MethodShape::assigned_in_loop(const Region& header) const {
  std::vector<bool> assigned(method_.max_locals);
  for (const uint32_t member : header.loop) {
    const BasicBlocks::Block& block = blocks_[regions()[member].block];
    for (Instruction at(method_.code, block.start); at.bci() < block.end;
         at = Instruction(method_.code, at.next_bci())) {
      if (has_flag(at.opcode(), kStoresLocal) || at.opcode() == Bytecode::k_iinc) assigned[value_slot(at)] = true;
    }
  }
  return assigned;
}

void MethodShape::measure_reached_size() {
  const Profile* profile = VmView::profile_of(method_);
  std::vector<bool> reached(regions().size());
  reached[0] = true;
  for (uint32_t index = 0; index < regions().size(); ++index) {
    if (!reached[index]) continue;
    const BasicBlocks::Block& block = blocks_[regions()[index].block];
    reached_size_ += block.end - block.start;
    const Instruction last(method_.code, block.last);
    uint32_t never_run = kNone;
    if (profile != nullptr && has_flag(last.opcode(), kBranches) && !has_flag(last.opcode(), kNoFallThrough)) {
      const BranchProfile counts = profile->branch_at(block.last);
      if ((counts.taken == 0) != (counts.not_taken == 0))
        never_run = counts.taken == 0 ? last.branch_target() : block.end;
    }
    for (const uint32_t next : graph_.successors_of(regions()[index])) {
      if (start_of(regions()[next]) != never_run) reached[next] = true;
    }
  }
}

}  // namespace hearth::opt
