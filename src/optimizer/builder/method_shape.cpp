#include "optimizer/builder/method_shape.h"

#include <algorithm>
#include <map>

#include "classfile/instruction.h"
#include "model/class.h"
#include "optimizer/builder/vm_view.h"

namespace hearth::opt {
namespace {

constexpr size_t kMaxLivenessWords = size_t{4} << 20;
constexpr size_t kMaxEnclosingLoops = 8;
constexpr uint32_t kUnvisited = UINT32_MAX;

// The slot that holds the value which the instruction loads, stores or increments.
uint32_t value_slot(Instruction at) {
  const BytecodeInfo& info = bytecode_info(at.opcode());
  return at.local_index() + (info.pushed_slots + info.popped_slots == 2 ? 1 : 0);
}

bool reads_local(Bytecode op) { return has_flag(op, kLoadsLocal) || op == Bytecode::k_iinc; }

}  // namespace

MethodShape::MethodShape(const Method& method, std::optional<uint32_t> entry_bci)
    : method_(method), words_(method.max_locals / 64 + 1) {
  for (const ExceptionHandler handler : method.version->file.exception_table(*method.info)) {
    handlers_.push_back({handler, VmView::trap_count(method, handler.handler_bci, Trap::kHandlerEntered) != 0});
  }
  find_blocks();
  if (words_ * method.code_length() > kMaxLivenessWords) obstacle_ = "too many locals for its size";
  if (!obstacle_.empty()) return;
  find_live_locals();
  if (entry_bci) find_enclosing_loops(*entry_bci);
  order_regions(entry_bci.value_or(0));
  measure_reached_size();
}

void MethodShape::find_blocks() {
  const uint32_t length = method_.code_length();
  block_at_.resize(length + 1);
  for (const Handler& handler : handlers_)
    block_at_[handler.start_bci] = block_at_[handler.end_bci] = block_at_[handler.handler_bci] = 1;
  block_at_[0] = 1;
  for (Instruction at(method_.code, 0); at.bci() < length; at = Instruction(method_.code, at.next_bci())) {
    instructions_.push_back(at.bci());
    if (!has_flag(at.opcode(), kEndsBlock)) continue;
    if (at.opcode() == Bytecode::k_ret || bytecode_info(at.opcode()).pushed() == "R") obstacle_ = "subroutines";
    block_at_[at.next_bci()] = 1;
    at.for_each_target([&](uint32_t target) { block_at_[target] = 1; });
  }
  for (const uint32_t bci : instructions_) {
    if (block_at_[bci] != 0) {
      block_at_[bci] = blocks_.size();
      blocks_.push_back({bci, 0, 0});
    }
    const Instruction at(method_.code, bci);
    blocks_.back().last = bci;
    blocks_.back().end = at.next_bci();
    blocks_.back().throws_explicitly |= has_flag(at.opcode(), kInvokes) || at.opcode() == Bytecode::k_athrow;
  }
}

// Calls and athrow reach a handler in compiled code. A failing check deoptimizes first, but see ignored_exceptions.h.
template <class Visit>
void MethodShape::for_each_successor(const BasicBlock& block, bool all_handlers, Visit visit) const {
  for (const Handler& handler : handlers_) {
    if (handler.covers(block.start) &&
        (all_handlers || (handler.has_run && (block.throws_explicitly || handler.catch_type_index != 0))))
      visit(handler.handler_bci);
  }
  const Instruction last(method_.code, block.last);
  last.for_each_target(visit);
  if (!has_flag(last.opcode(), kNoFallThrough) && block.end < method_.code_length()) visit(block.end);
}

void MethodShape::find_live_locals() {
  live_.resize(words_ * method_.code_length());
  std::vector<uint64_t> live(words_);
  std::vector<uint64_t> in_handlers(words_);
  const auto add = [this](std::vector<uint64_t>& set, uint32_t bci) {
    for (size_t word = 0; word < words_; ++word) set[word] |= live_[bci * words_ + word];
  };
  for (bool changed = true; changed;) {
    changed = false;
    bool has_backward_edges = false;
    auto bci = instructions_.rbegin();
    for (auto block = blocks_.rbegin(); block != blocks_.rend(); ++block) {
      std::ranges::fill(live, 0);
      std::ranges::fill(in_handlers, 0);
      for (const Handler& handler : handlers_) {
        if (handler.covers(block->start)) add(in_handlers, handler.handler_bci);
      }
      for_each_successor(*block, true, [&](uint32_t target) {
        add(live, target);
        has_backward_edges |= target <= block->start;
      });
      for (; bci != instructions_.rend() && *bci >= block->start; ++bci) {
        const Instruction at(method_.code, *bci);
        if (has_flag(at.opcode(), kStoresLocal)) {
          for (uint32_t slot = at.local_index(); slot <= value_slot(at); ++slot)
            live[slot / 64] &= ~(uint64_t{1} << slot % 64);
        }
        if (reads_local(at.opcode())) live[value_slot(at) / 64] |= uint64_t{1} << value_slot(at) % 64;
        for (size_t word = 0; word < words_; ++word) {
          live[word] |= in_handlers[word];
          changed |= std::exchange(live_[*bci * words_ + word], live[word]) != live[word];
        }
      }
    }
    changed &= has_backward_edges;
  }
}

// The verifier makes every use that the value can reach agree.
Type MethodShape::type_of_live_local(uint32_t bci, uint32_t local) const {
  std::vector<bool> seen(blocks_.size());
  std::vector<uint32_t> work{bci};
  while (!work.empty()) {
    const BasicBlock& block = blocks_[block_at_[work.back()]];
    work.pop_back();
    bool overwritten = false;
    for (Instruction at(method_.code, block.start); at.bci() < block.end && !overwritten;
         at = Instruction(method_.code, at.next_bci())) {
      if (reads_local(at.opcode()) && value_slot(at) == local) {
        const char letter = at.opcode() == Bytecode::k_iinc ? 'I' : bytecode_info(at.opcode()).pushed()[0];
        return type_of(basic_type_of(letter));
      }
      overwritten = has_flag(at.opcode(), kStoresLocal) && at.local_index() <= local && local <= value_slot(at);
    }
    for_each_successor(block, true, [&](uint32_t target) {
      const bool is_handler = std::ranges::any_of(handlers_, [&](const Handler& h) { return h.handler_bci == target; });
      if ((overwritten && !is_handler) || seen[block_at_[target]] || !is_live(target, local)) return;
      seen[block_at_[target]] = true;
      work.push_back(target);
    });
  }
  return Type::kVoid;
}

// Compilers lay a loop out in one piece, so its range of bytecode stands for it. Where that is wrong, the regions
// are merely irreducible.
void MethodShape::find_enclosing_loops(uint32_t entry_bci) {
  std::map<uint32_t, uint32_t> ends;
  for (const BasicBlock& block : blocks_) {
    Instruction(method_.code, block.last).for_each_target([&](uint32_t target) {
      if (target < entry_bci && block.last >= entry_bci) ends[target] = block.last;
    });
  }
  for (const auto& loop : ends) {
    if (enclosing_loops_.size() < kMaxEnclosingLoops) enclosing_loops_.emplace_back(loop);
  }
}

size_t MethodShape::slot_for(uint32_t from_copy, uint32_t block) const {
  const uint32_t bci = blocks_[block].start;
  uint32_t copy = 0;
  while (copy < from_copy && enclosing_loops_[copy].first < bci && bci <= enclosing_loops_[copy].second) ++copy;
  return copy * blocks_.size() + block;
}

void MethodShape::order_regions(uint32_t entry_bci) {
  const size_t block_count = blocks_.size();
  region_indices_.assign((enclosing_loops_.size() + 1) * block_count, kUnvisited);
  // An entry with the top bit set finishes a region whose successors have all been visited.
  constexpr size_t kFinish = size_t{1} << 63;
  std::vector<size_t> work{slot_for(enclosing_loops_.size(), block_at_[entry_bci])};
  std::vector<size_t> postorder;
  while (!work.empty()) {
    const size_t slot = work.back();
    work.pop_back();
    if ((slot & kFinish) != 0) {
      postorder.push_back(slot & ~kFinish);
    } else if (std::exchange(region_indices_[slot], 0) == kUnvisited) {
      work.push_back(slot | kFinish);
      const size_t first = work.size();
      for_each_successor(blocks_[slot % block_count], false,
                         [&](uint32_t target) { work.push_back(slot_for(slot / block_count, block_at_[target])); });
      std::reverse(work.begin() + static_cast<ptrdiff_t>(first), work.end());
    }
  }
  for (auto slot = postorder.rbegin(); slot != postorder.rend(); ++slot) {
    region_indices_[*slot] = regions_.size();
    regions_.push_back({static_cast<uint32_t>(*slot % block_count), static_cast<uint32_t>(*slot / block_count)});
  }
  std::vector<std::vector<uint32_t>> predecessors;
  for (const bool records : {false, true}) {
    predecessors.resize(has_loops_ ? regions_.size() : 0);
    for (uint32_t index = 0; index < regions_.size() && records == !predecessors.empty(); ++index) {
      for_each_successor(blocks_[regions_[index].block], false, [&](uint32_t bci) {
        const uint32_t target = region_at(regions_[index], bci);
        if (records) predecessors[target].push_back(index);
        if (target <= index) has_loops_ = regions_[target].is_loop_header = true;
      });
    }
  }
  for (uint32_t index = 0; index < regions_.size(); ++index) {
    if (regions_[index].is_loop_header) analyse_loop(index, predecessors);
  }
}

void MethodShape::analyse_loop(uint32_t header, const std::vector<std::vector<uint32_t>>& predecessors) {
  std::vector<bool>& assigned = regions_[header].assigned_in_loop;
  assigned.resize(method_.max_locals);
  std::vector<bool> is_member(regions_.size());
  std::vector<uint32_t> work{header};
  while (!work.empty()) {
    const uint32_t index = work.back();
    work.pop_back();
    if (index < header) obstacle_ = "a loop with several entries";
    if (index < header || is_member[index]) continue;
    is_member[index] = true;
    const BasicBlock& block = blocks_[regions_[index].block];
    for (Instruction at(method_.code, block.start); at.bci() < block.end;
         at = Instruction(method_.code, at.next_bci())) {
      if (has_flag(at.opcode(), kStoresLocal) || at.opcode() == Bytecode::k_iinc) assigned[value_slot(at)] = true;
    }
    for (const uint32_t predecessor : predecessors[index]) {
      if (index != header || predecessor >= header) work.push_back(predecessor);
    }
  }
}

void MethodShape::measure_reached_size() {
  const Profile* profile = VmView::profile_of(method_);
  std::vector<bool> reached(regions_.size());
  reached[0] = true;
  for (uint32_t index = 0; index < regions_.size(); ++index) {
    if (!reached[index]) continue;
    const BasicBlock& block = blocks_[regions_[index].block];
    reached_size_ += block.end - block.start;
    const Instruction last(method_.code, block.last);
    uint32_t never_run = kUnvisited;
    if (profile != nullptr && has_flag(last.opcode(), kBranches) && !has_flag(last.opcode(), kNoFallThrough)) {
      const BranchProfile counts = profile->branch_at(block.last);
      if ((counts.taken == 0) != (counts.not_taken == 0))
        never_run = counts.taken == 0 ? last.branch_target() : block.end;
    }
    for_each_successor(block, false, [&](uint32_t bci) {
      if (bci != never_run) reached[region_at(regions_[index], bci)] = true;
    });
  }
}

}  // namespace hearth::opt
