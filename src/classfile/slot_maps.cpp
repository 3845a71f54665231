#include "classfile/slot_maps.h"

#include <algorithm>
#include <optional>
#include <queue>

#include "classfile/descriptor.h"
#include "classfile/instruction.h"
#include "classfile/stack_effect.h"

namespace hearth {
namespace {

// Longer runs of straight code are split, which bounds the cost of a query.
constexpr uint32_t kMaxBlockBytes = 128;

}  // namespace

bool SlotMap::apply(const ClassFile& file, const Instruction& instruction) {
  const Bytecode op = instruction.opcode();
  if (has_flag(op, kShuffles)) {
    shuffle_slots(op, slots_);
    return false;
  }
  if (is_jsr(op)) {
    slots_.push_back(static_cast<uint16_t>(instruction.next_bci()));
    return false;
  }
  const StackEffect effect = stack_effect(file, instruction);
  const auto operands = slots_.end() - effect.popped;
  bool changes_local = false;
  if (has_flag(op, kStoresLocal)) {
    const auto local = slots_.begin() + instruction.local_index();
    changes_local = !std::equal(operands, slots_.end(), local);
    std::copy(operands, slots_.end(), local);
  }
  slots_.erase(operands, slots_.end());
  for (uint32_t i = 0; i < effect.pushed; ++i) slots_.push_back(effect.pushes_reference ? kReference : kValue);
  return changes_local;
}

bool SlotMap::is_distinguishable_from(const SlotMap& other) const {
  return !std::equal(slots_.begin(), slots_.end(), other.slots_.begin(),
                     [](uint16_t a, uint16_t b) { return a == b || a <= kReference || b <= kReference; });
}

bool SlotMap::intersect(const SlotMap& other) {
  bool changed = false;
  for (size_t slot = 0; slot < slots_.size(); ++slot) {
    const uint16_t common = slots_[slot] == other.slots_[slot] ? slots_[slot] : kValue;
    changed |= common != slots_[slot];
    slots_[slot] = common;
  }
  return changed;
}

// The states of one block are pairwise distinguishable: two that are not get merged, which drops a return address that
// only one of them has. Verifiable code cannot use such an address. So a real frame agrees with exactly one state of
// its block, whatever its unset slots hold.
class SlotMaps::Analysis {
 public:
  Analysis(const ClassFile& file, const MethodInfo& method)
      : file_(file), method_(method), code_(file.code(method).data()), block_at_(method.code_length + 1, kInsideBlock) {
    find_blocks();
    flow_to(0, entry_state());
    while (!pending_.empty() && is_within_limit_) {
      Block& block = blocks_[pending_.top()];
      pending_.pop();
      block.is_pending = false;
      // Running a block can merge its own states, which then run again.
      while (block.states_run < block.states.size() && is_within_limit_) run(block, block.states_run++);
    }
  }

  bool is_within_limit() const { return is_within_limit_; }

  void store_in(SlotMaps& maps) const {
    maps.states_.reserve(blocks_.size());
    for (const Block& block : blocks_) {
      for (const SlotMap& state : block.states) {
        const auto bits_at = static_cast<uint32_t>(maps.references_.size());
        const auto addresses_at = static_cast<uint32_t>(maps.addresses_.size());
        for (uint32_t slot = 0; slot < state.slot_count(); ++slot) {
          maps.references_.push_back(state.is_reference(slot));
          if (state.slots_[slot] > SlotMap::kReference) maps.addresses_.push_back({slot, state.slots_[slot]});
        }
        maps.states_.push_back({block.start_bci, block.end_bci, static_cast<uint16_t>(state.stack_depth()), bits_at,
                                addresses_at, static_cast<uint32_t>(maps.addresses_.size() - addresses_at)});
      }
    }
  }

 private:
  static constexpr uint16_t kInsideBlock = 0xffff;

  // The same handlers cover all of a block.
  struct Block {
    uint16_t start_bci;
    uint16_t end_bci;
    bool is_pending;
    std::vector<SlotMap> states;
    size_t states_run = 0;  // These first ones have not changed since they ran.
  };

  void find_blocks() {
    const auto mark = [this](uint32_t bci) { block_at_[bci] = 0; };
    mark(0);
    for (const ExceptionHandler handler : file_.exception_table(method_)) {
      for (const uint16_t bci : {handler.start_bci, handler.end_bci, handler.handler_bci}) mark(bci);
    }
    for (uint32_t bci = 0, run_start = 0; bci < method_.code_length;) {
      const Instruction instruction(code_, bci);
      instruction.for_each_target(mark);
      has_subroutines_ |= is_jsr(instruction.opcode());
      bci = instruction.next_bci();
      if (has_flag(instruction.opcode(), kEndsBlock) || bci - run_start >= kMaxBlockBytes) mark(run_start = bci);
    }
    for (uint16_t bci = 0; bci < method_.code_length; ++bci) {
      if (block_at_[bci] == kInsideBlock) continue;
      if (!blocks_.empty()) blocks_.back().end_bci = bci;
      block_at_[bci] = static_cast<uint16_t>(blocks_.size());
      blocks_.push_back({bci, method_.code_length, false, {}});
    }
  }

  SlotMap entry_state() const {
    SlotMap state;
    state.local_count_ = method_.max_locals;
    state.slots_.resize(method_.max_locals, SlotMap::kValue);
    uint32_t slot = 0;
    if (!method_.is_static()) state.slots_[slot++] = SlotMap::kReference;
    for (const std::string_view parameter : Parameters(file_.descriptor(method_))) {
      const BasicType type = basic_type_of(parameter[0]);
      if (type == BasicType::kReference) state.slots_[slot] = SlotMap::kReference;
      slot += slot_count(type);
    }
    return state;
  }

  void run(const Block& block, size_t state_ordinal) {
    current_ = block.states[state_ordinal];
    handler_bcis_.clear();
    for (const ExceptionHandler handler : file_.exception_table(method_)) {
      if (handler.covers(block.start_bci)) handler_bcis_.push_back(handler.handler_bci);
    }
    Instruction instruction(code_, block.start_bci);
    for (bool locals_changed = true;; instruction = Instruction(code_, instruction.next_bci())) {
      if (locals_changed) flow_to_handlers();
      locals_changed = current_.apply(file_, instruction);
      if (instruction.next_bci() >= block.end_bci) break;
    }
    instruction.for_each_target([this](uint32_t target) { flow_to(target, current_); });
    if (!has_flag(instruction.opcode(), kNoFallThrough)) flow_to(block.end_bci, current_);
    if (instruction.opcode() == Bytecode::k_ret) return_from_subroutine(current_.slots_[instruction.local_index()]);
  }

  void flow_to_handlers() {
    if (handler_bcis_.empty()) return;
    thrown_ = current_;
    thrown_.slots_.resize(method_.max_locals);
    thrown_.slots_.push_back(SlotMap::kReference);
    for (const uint16_t bci : handler_bcis_) flow_to(bci, thrown_);
  }

  // An address is good for one return, so its copies die with it.
  void return_from_subroutine(uint16_t address) {
    if (address <= SlotMap::kReference) return;
    std::ranges::replace(current_.slots_, address, SlotMap::kValue);
    flow_to(address, current_);
  }

  void flow_to(uint32_t bci, const SlotMap& state) {
    if (bci >= method_.code_length) return;
    Block& block = blocks_[block_at_[bci]];
    const size_t count = block.states.size();
    if (!merge(block.states, state)) return;
    if (block.states.size() <= count) block.states_run = 0;
    is_within_limit_ &= block.states.size() <= kMaxStatesPerBlock;
    if (block.is_pending) return;
    block.is_pending = true;
    pending_.push(block_at_[bci]);
  }

  // Tells whether `states` changed.
  bool merge(std::vector<SlotMap>& states, const SlotMap& incoming) const {
    const auto find_like = [this](std::span<SlotMap> candidates, const SlotMap& state) {
      const auto found = std::ranges::find_if(
          candidates, [&](const SlotMap& other) { return !has_subroutines_ || !other.is_distinguishable_from(state); });
      return found == candidates.end() ? nullptr : &*found;
    };
    SlotMap* like = find_like(states, incoming);
    if (like == nullptr) {
      states.push_back(incoming);
      return true;
    }
    if (!like->intersect(incoming)) return false;
    // Having lost addresses, the merged state may now be like others.
    while (states.size() > 1) {
      std::swap(*like, states.back());
      like = find_like(std::span(states).first(states.size() - 1), states.back());
      if (like == nullptr) break;
      like->intersect(states.back());
      states.pop_back();
    }
    return true;
  }

  const ClassFile& file_;
  const MethodInfo& method_;
  const uint8_t* code_;
  bool has_subroutines_ = false;
  bool is_within_limit_ = true;
  std::vector<uint16_t> block_at_;
  std::vector<Block> blocks_;
  // Earliest block first, so that a join usually runs after all its predecessors.
  std::priority_queue<uint16_t, std::vector<uint16_t>, std::greater<>> pending_;
  std::vector<uint16_t> handler_bcis_;
  SlotMap current_;
  SlotMap thrown_;
};

bool SlotMaps::is_within_limit(const ClassFile& file, const MethodInfo& method) {
  for (uint32_t bci = 0; bci < method.code_length;) {
    const Instruction instruction(file.code(method).data(), bci);
    if (is_jsr(instruction.opcode())) return Analysis(file, method).is_within_limit();
    bci = instruction.next_bci();
  }
  return true;
}

SlotMaps::SlotMaps(const ClassFile& file, const MethodInfo& method) : file_(file), method_(&method) {
  Analysis(file, method).store_in(*this);
}

std::span<const SlotMaps::BlockState> SlotMaps::states_around(uint32_t bci) const {
  const auto first = std::ranges::partition_point(states_, [bci](const BlockState& s) { return s.end_bci <= bci; });
  return {first, std::find_if(first, states_.end(), [bci](const BlockState& s) { return s.start_bci > bci; })};
}

bool SlotMaps::is_reachable(uint32_t bci) const { return !states_around(bci).empty(); }

SlotMap SlotMaps::replay(const BlockState& state, uint32_t bci) const {
  SlotMap map;
  map.local_count_ = method_->max_locals;
  map.slots_.reserve(size_t{method_->max_locals} + method_->max_stack);
  const auto bits = references_.begin() + state.bits_at;
  map.slots_.assign(bits, bits + method_->max_locals + state.stack_depth);
  for (const ReturnAddress address : std::span(addresses_).subspan(state.addresses_at, state.address_count)) {
    map.slots_[address.slot] = address.bci;
  }
  const uint8_t* code = file_.code(*method_).data();
  for (uint32_t at = state.start_bci; at < bci; at = Instruction(code, at).next_bci()) {
    map.apply(file_, Instruction(code, at));
  }
  return map;
}

SlotMap SlotMaps::at(uint32_t bci, const SlotReader& read_slot) const {
  const std::span<const BlockState> states = states_around(bci);
  const auto agrees_with_frame = [&](const SlotMap& map) {
    if (states.size() == 1 || !read_slot) return true;
    // Deoptimization leaves zero for an address that will not be used, and so cannot matter.
    for (uint32_t slot = 0; slot < map.slot_count(); ++slot) {
      if (map.slots_[slot] > SlotMap::kReference && read_slot(slot) != 0 && map.slots_[slot] != read_slot(slot))
        return false;
    }
    return true;
  };
  // Several states agree once the block has discarded the address that told them apart. They merge at its end.
  std::optional<SlotMap> result;
  for (const BlockState& state : states) {
    SlotMap map = replay(state, bci);
    if (!agrees_with_frame(map)) continue;
    if (result) {
      result->intersect(map);
    } else {
      result = std::move(map);
    }
  }
  if (result) return std::move(*result);
  SlotMap unreachable;
  unreachable.local_count_ = method_->max_locals;
  unreachable.slots_.resize(method_->max_locals, SlotMap::kValue);
  return unreachable;
}

uint32_t SlotMaps::stack_depth_at(uint32_t bci) const {
  const std::span<const BlockState> states = states_around(bci);
  if (states.empty()) return 0;
  const uint8_t* code = file_.code(*method_).data();
  uint32_t depth = states[0].stack_depth;
  for (uint32_t at = states[0].start_bci; at < bci; at = Instruction(code, at).next_bci()) {
    const StackEffect effect = stack_effect(file_, Instruction(code, at));
    depth += effect.pushed - effect.popped;
  }
  return depth;
}

}  // namespace hearth
