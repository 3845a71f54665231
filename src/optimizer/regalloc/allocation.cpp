#include "optimizer/regalloc/allocation.h"

#include <algorithm>
#include <bit>

#include "base/check.h"
#include "optimizer/passes/loops.h"
#include "optimizer/regalloc/liveness.h"

namespace hearth::opt {
namespace {

constexpr RegisterSet kGeneralRegisters = (1U << kFirstFloatRegister) - 1;
constexpr uint32_t kNeverUsed = UINT32_MAX;
constexpr uint32_t kBeyondLoop = 1 << 20;
// A value that is used again this soon is worth loading, even where its slot would do.
constexpr uint32_t kSoon = 24;
// Registers that a loop's header leaves free for what the body computes.
constexpr int kLoopScratchRegisters = 3;

RegisterSet bit(int reg) { return RegisterSet{1} << reg; }

template <class Visit>
void for_each_register(RegisterSet set, Visit visit) {
  for (; set != 0; set &= set - 1) visit(static_cast<int8_t>(std::countr_zero(set)));
}

// A live value is in one register, or in its slot, or in both.
struct RegisterFile {
  std::array<const Node*, kRegisterCount> values = {};
  RegisterSet occupied = 0;
  RegisterSet also_in_slot = 0;

  int8_t find(const Node* value) const {
    const auto found = std::ranges::find(values, value);
    return found != values.end() ? static_cast<int8_t>(found - values.begin()) : kNoRegister;
  }
};

class LinearScan {
 public:
  LinearScan(Graph& graph, const Layout& layout, const Target& target)
      : graph_(graph),
        layout_(layout),
        target_(target),
        liveness_(graph),
        values_(graph.arena, graph.node_count()),
        blocks_(graph.blocks.size()),
        live_(graph.arena, liveness_.values().size()),
        references_(graph.arena, liveness_.values().size()) {
    result_.steps.resize(graph.blocks.size());
    result_.slots.assign(graph.node_count(), -1);
    for (const Node* value : liveness_.values()) {
      values_[value].reg = values_[value].hint = values_[value].phi_register = kNoRegister;
      if (value->type == Type::kRef) references_.insert(liveness_.number_of(value));
    }
  }

  Allocation run() && {
    find_uses();
    for (Block* block : layout_.blocks) scan(block);
    for (const Block* block : graph_.blocks) {
      if (block->successors.size() == 1)
        result_.steps[block->index].back().moves = moves_along_edge(block, block->successors[0]);
    }
    result_.slot_count = liveness_.assign_slots(result_.slots);
    return std::move(result_);
  }

 private:
  struct ValueInfo {
    uint32_t first_use;  // In `uses_`: the positions, in layout order, where it would like to be in a register.
    uint32_t use_count;
    const Node* feeds_phi;
    int8_t reg;
    int8_t hint;
    int8_t phi_register;
  };
  struct BlockInfo {
    uint32_t start = 0;
    uint32_t loop_end = 0;  // Of a header: where the loop's main path ends.
    bool is_scanned = false;
    RegisterFile entry;
    RegisterFile exit;
  };

  RegisterSet class_of(const Node* value) const {
    return target_.allocatable & (is_float(value->type) ? ~kGeneralRegisters : kGeneralRegisters);
  }

  // Uses and hints.

  template <class Visit>
  void for_each_use(Visit visit) {
    uint32_t position = 0;
    for (const Block* block : layout_.blocks) {
      blocks_[block->index].start = position;
      for (const Node* node : block->nodes) {
        ++position;
        for (size_t index = 0; index < node->input_count; ++index) visit(node->input(index), position, node, index);
      }
      for (const Loop* loop = block->loop; loop != nullptr; loop = loop->parent) {
        if (layout_.remoteness[block->index] == layout_.remoteness[loop->header->index])
          blocks_[loop->header->index].loop_end = position;
      }
      if (block->successors.size() != 1 || block->successors[0]->phis.empty()) continue;
      const size_t edge = block->successors[0]->index_of_predecessor(block);
      for (const Node* phi : block->successors[0]->phis) visit(phi->input(edge), position, phi, edge);
    }
  }

  void find_uses() {
    for_each_use([&](const Node* value, uint32_t /*position*/, const Node* user, size_t index) {
      ValueInfo& info = values_[value];
      if (user->op == Op::kPhi && info.feeds_phi == nullptr) info.feeds_phi = user;
      if (++info.use_count == 1 && user->op != Op::kPhi) info.hint = target_.preferred_register(*user, index);
    });
    uint32_t total = 0;
    for (const Node* value : liveness_.values())
      values_[value].first_use = std::exchange(total, total + std::exchange(values_[value].use_count, 0));
    uses_.resize(total);
    for_each_use([&](const Node* value, uint32_t position, const Node* /*user*/, size_t /*index*/) {
      if (!value->has(kFloating)) uses_[values_[value].first_use + values_[value].use_count++] = position;
    });
  }

  uint32_t first_use_after(const Node* value, uint32_t position) const {
    const std::span uses = std::span(uses_).subspan(values_[value].first_use, values_[value].use_count);
    const auto next = std::ranges::upper_bound(uses, position);
    return next != uses.end() ? *next : kNeverUsed;
  }

  uint32_t distance_to_use(const Node* value) const {
    const uint32_t next = first_use_after(value, position_);
    uint32_t penalty = 0;
    for (const Loop* loop = block_->loop; loop != nullptr; loop = loop->parent, penalty += kBeyondLoop) {
      const BlockInfo& header = blocks_[loop->header->index];
      const uint32_t end = std::max(header.loop_end, block_end_);
      if (next <= end) break;
      const uint32_t again = loop->contains(value) ? kNeverUsed : first_use_after(value, header.start);
      if (again <= header.loop_end) return penalty + (end - position_) + (again - header.start);
    }
    return next == kNeverUsed ? kNeverUsed : penalty + (next - position_);
  }

  // The register file.

  Place place_of(const Node* value) const { return {value, value->has(kFloating) ? kNoRegister : values_[value].reg}; }
  Place slot_of(const Node* value) {
    result_.slots[value->id] = 0;
    return {value, kNoRegister};
  }
  void occupy(int8_t reg, const Node* value, bool also_in_slot) {
    file_.values[reg] = value;
    file_.occupied |= bit(reg);
    if (also_in_slot) file_.also_in_slot |= bit(reg);
    values_[value].reg = reg;
  }
  void vacate(int8_t reg) {
    values_[std::exchange(file_.values[reg], nullptr)].reg = kNoRegister;
    file_.occupied &= ~bit(reg);
    file_.also_in_slot &= ~bit(reg);
  }
  void spill(int8_t reg) {
    if ((file_.also_in_slot & bit(reg)) == 0)
      moves_.push_back({slot_of(file_.values[reg]), place_of(file_.values[reg])});
    vacate(reg);
  }
  void release(const Node* value) {
    live_.erase(liveness_.number_of(value));
    if (values_[value].reg != kNoRegister) vacate(values_[value].reg);
  }

  int8_t farthest_used(RegisterSet candidates) const {
    int8_t best = kNoRegister;
    uint64_t best_score = 0;
    for_each_register(candidates, [&](int8_t reg) {
      const uint64_t score =
          (uint64_t{distance_to_use(file_.values[reg])} + 1) * ((file_.also_in_slot & bit(reg)) != 0 ? 2 : 1);
      if (score > best_score) std::tie(best, best_score) = std::pair(reg, score);
    });
    return best;
  }

  int8_t take_register(RegisterSet allowed, std::initializer_list<int8_t> hints) {
    const RegisterSet free = allowed & ~file_.occupied;
    for (const int8_t hint : hints) {
      if (hint != kNoRegister && (free & bit(hint)) != 0) return hint;
    }
    if (free != 0) return static_cast<int8_t>(std::countr_zero(free));
    const int8_t victim = farthest_used(allowed);
    HEARTH_CHECK(victim != kNoRegister);
    spill(victim);
    return victim;
  }

  int8_t phi_hint(const Node* value) const {
    const Node* phi = values_[value].feeds_phi;
    return phi != nullptr ? values_[phi].phi_register : kNoRegister;
  }

  // Block entries. Evictions here need no moves: the edges get those later.

  void adopt(const RegisterFile& file, const BitSet& live_in) {
    for_each_register(file_.occupied, [&](int8_t reg) { vacate(reg); });
    for_each_register(file.occupied, [&](int8_t reg) {
      if (live_in.contains(liveness_.number_of(file.values[reg])))
        occupy(reg, file.values[reg], (file.also_in_slot & bit(reg)) != 0);
    });
  }

  void reconcile_with(const Block* other, const Block* leader) {
    const RegisterFile& exit = blocks_[other->index].exit;
    for_each_register(file_.occupied, [&](int8_t reg) {
      const int8_t there = exit.find(file_.values[reg]);
      if (there != kNoRegister) {
        if ((exit.also_in_slot & bit(there)) == 0) file_.also_in_slot &= ~bit(reg);
      } else if (distance_to_use(file_.values[reg]) > kSoon &&
                 ((file_.also_in_slot & bit(reg)) != 0 || other->frequency > leader->frequency / 2)) {
        vacate(reg);
      }
    });
  }

  void assign_phis(const Block* block, const Block* leader) {
    const size_t edge = block->index_of_predecessor(leader);
    const RegisterFile& exit = blocks_[leader->index].exit;
    RegisterSet taken = 0;
    const auto assign = [&](const Node* phi, int8_t reg) {
      occupy(reg, phi, false);
      values_[phi].phi_register = reg;
      taken |= bit(reg);
    };
    for (const Node* phi : block->phis) {
      const int8_t reg = phi->input(edge)->has(kFloating) ? kNoRegister : exit.find(phi->input(edge));
      if (reg != kNoRegister && (file_.occupied & bit(reg)) == 0) assign(phi, reg);
    }
    for (const Node* phi : block->phis) {
      if (values_[phi].reg != kNoRegister) continue;
      const RegisterSet allowed = class_of(phi) & ~taken;
      const uint32_t distance = distance_to_use(phi);
      if (distance != kNeverUsed && (allowed & ~file_.occupied) == 0 && allowed != 0) {
        const int8_t victim = farthest_used(allowed);
        if (block->is_loop_header() || distance_to_use(file_.values[victim]) > distance) vacate(victim);
      }
      if (distance != kNeverUsed && (allowed & ~file_.occupied) != 0) {
        assign(phi, take_register(allowed, {phi_hint(phi), values_[phi].hint}));
      } else {
        slot_of(phi);
      }
    }
  }

  // What the loop uses is loaded before it, and what it would evict is stored before it.
  void prepare_loop(const Block* header) {
    const uint32_t loop_end = blocks_[header->index].loop_end;
    const auto is_used = [&](const Node* value) { return first_use_after(value, position_) <= loop_end; };
    const auto is_phi = [&](int8_t reg) { return file_.values[reg]->block == header; };
    const bool calls = calls_often(graph_, *header->loop, 0.3F);
    const bool is_small = header->loop->is_innermost && loop_end - position_ < kSoon;
    std::vector<const Node*> wanted;
    liveness_.live_in(header).for_each([&](size_t number) {
      const Node* value = liveness_.values()[number];
      if (!calls && values_[value].reg == kNoRegister && is_used(value)) wanted.push_back(value);
    });
    std::ranges::sort(wanted, {}, [&](const Node* value) { return first_use_after(value, position_); });
    const auto free_count = [&](const Node* like) { return std::popcount(class_of(like) & ~file_.occupied); };
    for_each_register(file_.occupied, [&](int8_t reg) {
      const Node* value = file_.values[reg];
      if (is_phi(reg) || (!calls && is_used(value))) return;
      if (calls || !is_small || free_count(value) < std::ssize(wanted) + kLoopScratchRegisters) vacate(reg);
    });
    for (const Node* value : wanted) {
      if (free_count(value) > kLoopScratchRegisters) occupy(take_register(class_of(value), {}), value, true);
    }
    // One store before the loop is cheaper than one at each eviction in it.
    if (!is_small && trip_count(*header->loop) > 2) {
      for_each_register(file_.occupied, [&](int8_t reg) {
        if (!is_phi(reg)) file_.also_in_slot |= bit(reg);
      });
    }
  }

  void enter(const Block* block) {
    const Block* leader = nullptr;
    for (const Block* predecessor : block->predecessors) {
      if (blocks_[predecessor->index].is_scanned && (leader == nullptr || predecessor->frequency > leader->frequency))
        leader = predecessor;
    }
    if (leader == nullptr) return;
    adopt(blocks_[leader->index].exit, liveness_.live_in(block));
    if (block->predecessors.size() == 1) return;
    for (const Block* predecessor : block->predecessors) {
      if (predecessor != leader && blocks_[predecessor->index].is_scanned) reconcile_with(predecessor, leader);
    }
    for_each_register(file_.also_in_slot, [&](int8_t reg) {
      if (distance_to_use(file_.values[reg]) == kNeverUsed) vacate(reg);
    });
    assign_phis(block, leader);
    if (block->is_loop_header()) prepare_loop(block);
  }

  std::span<Move> moves_along_edge(const Block* from, const Block* to) {
    const RegisterFile& exit = blocks_[from->index].exit;
    const RegisterFile& entry = blocks_[to->index].entry;
    const auto source = [&](const Node* value) {
      return Place{value, value->has(kFloating) ? kNoRegister : exit.find(value)};
    };
    moves_.clear();
    for_each_register(exit.occupied & ~exit.also_in_slot, [&](int8_t reg) {
      const Node* value = exit.values[reg];
      const int8_t there = entry.find(value);
      if (!liveness_.live_in(to).contains(liveness_.number_of(value))) return;
      if (there == kNoRegister || (entry.also_in_slot & bit(there)) != 0)
        moves_.push_back({slot_of(value), {value, reg}});
    });
    for_each_register(entry.occupied, [&](int8_t reg) {
      const Node* value = entry.values[reg];
      if (value->block != to && exit.values[reg] != value) moves_.push_back({{value, reg}, source(value)});
    });
    const size_t edge = to->phis.empty() ? 0 : to->index_of_predecessor(from);
    for (const Node* phi : to->phis) moves_.push_back({{phi, values_[phi].phi_register}, source(phi->input(edge))});
    return graph_.arena.copy<Move>(moves_);
  }

  // Nodes.

  struct Deaths {
    uint32_t first;        // In `dying_`: those that only the state needs up to here...
    uint32_t first_input;  // ...and those that are not needed once the inputs are read.
    uint32_t end;
    bool result_is_unused;
  };

  // Also leaves `live_` as it is at the start of the block.
  void find_deaths(const Block* block) {
    live_.insert_all(liveness_.live_out(block));
    dying_.clear();
    deaths_.resize(block->nodes.size());
    const auto use = [&](const Node* value) {
      if (!value->has(kFloating) && live_.insert(liveness_.number_of(value))) dying_.push_back(value);
    };
    for (size_t index = block->nodes.size(); index-- > 0;) {
      const Node* node = block->nodes[index];
      Deaths& deaths = deaths_[index];
      deaths.result_is_unused = node->type != Type::kVoid && !live_.contains(liveness_.number_of(node));
      if (node->type != Type::kVoid) live_.erase(liveness_.number_of(node));
      deaths.first = dying_.size();
      if (node->state != nullptr) for_each_state_value(node->state, use);
      deaths.first_input = dying_.size();
      std::ranges::for_each(node->inputs(), use);
      deaths.end = dying_.size();
    }
  }

  RegisterSet place_inputs(const Node& node, const Needs& needs, std::span<Place> places) {
    RegisterSet pinned = 0;
    for (const Node* input : node.inputs()) {
      if (!node.has(kCalls) && place_of(input).in_register()) pinned |= bit(values_[input].reg);
    }
    for (size_t index = 0; index < node.input_count; ++index) {
      const Node* input = node.input(index);
      const uint32_t mask = 1U << std::min<size_t>(index, 31);
      Place& place = places[index] = place_of(input);
      if (place.in_register() || (place.is_constant() && (needs.constant_inputs & mask) != 0)) continue;
      if (place.in_slot() && (needs.slot_inputs & mask) != 0) {
        if (node.has(kCalls | kTerminator) || (class_of(input) & ~file_.occupied & ~pinned) == 0 ||
            distance_to_use(input) > kSoon)
          continue;
      }
      const Place from = place;
      place.reg = from.is_constant() ? take_register(class_of(input) & ~pinned, {})
                                     : take_register(class_of(input) & ~pinned, {phi_hint(input)});
      moves_.push_back({place, from});
      if (!from.is_constant()) occupy(place.reg, input, true);
      pinned |= bit(place.reg);
    }
    for (const Place& place : places) {
      if (place.in_register()) pinned |= bit(place.reg);
    }
    return pinned;
  }

  void evacuate(RegisterSet clobbers, RegisterSet pinned) {
    for_each_register(clobbers & file_.occupied, [&](int8_t reg) {
      const Place from = place_of(file_.values[reg]);
      const RegisterSet free = class_of(from.value) & ~clobbers & ~pinned & ~file_.occupied;
      if (free == 0 || distance_to_use(from.value) == kNeverUsed) return spill(reg);
      const bool also_in_slot = (file_.also_in_slot & bit(reg)) != 0;
      vacate(reg);
      occupy(static_cast<int8_t>(std::countr_zero(free)), from.value, also_in_slot);
      moves_.push_back({place_of(from.value), from});
    });
  }

  const Snapshot* take_snapshot(const Node& node) {
    auto* snapshot = graph_.arena.make<Snapshot>(Snapshot{file_.values, {}});
    if (!node.has(kSafepoint)) return snapshot;
    scratch_.clear();
    live_.for_each_in(references_, [&](size_t number) {
      const Node* value = liveness_.values()[number];
      const int8_t reg = values_[value].reg;
      if (reg == kNoRegister || (file_.also_in_slot & bit(reg)) != 0) scratch_.push_back(value);
    });
    snapshot->references_in_slots = graph_.arena.copy<const Node*>(scratch_);
    return snapshot;
  }

  int8_t choose_result(const Node& node, std::span<const Place> inputs, RegisterSet allowed) {
    // Most instructions overwrite their first operand.
    const size_t overwritten = node.op == Op::kSelect ? 3 : 0;
    const int8_t first = inputs.size() > overwritten ? inputs[overwritten].reg : kNoRegister;
    const int8_t second = node.has(kCommutative) ? inputs[1].reg : kNoRegister;
    return take_register(allowed, {phi_hint(&node), node.has(kReads) ? values_[&node].hint : kNoRegister, first, second,
                                   values_[&node].hint});
  }

  void scan(const Node& node, const Deaths& deaths, Step& step) {
    const Needs needs = target_.needs_of(node);
    moves_.clear();
    step = {&node, {}, graph_.arena.make_array<Place>(node.input_count)};
    RegisterSet pinned = place_inputs(node, needs, step.inputs);
    for (int index = 0; index < needs.temporaries; ++index) {
      step.temporaries[index] = take_register(target_.allocatable & kGeneralRegisters & ~pinned & ~needs.clobbers, {});
      pinned |= bit(step.temporaries[index]);
    }
    if (needs.early_result) {
      step.result = choose_result(node, {}, class_of(&node) & ~pinned & ~needs.clobbers);
      pinned |= bit(step.result);
    }
    for (uint32_t index = deaths.first_input; index < deaths.end; ++index) release(dying_[index]);
    evacuate(needs.clobbers | (needs.fixed_result != kNoRegister ? bit(needs.fixed_result) : 0), pinned);
    if (node.state != nullptr) step.snapshot = take_snapshot(node);
    for (uint32_t index = deaths.first; index < deaths.first_input; ++index) release(dying_[index]);
    if (node.type != Type::kVoid) {
      if (!needs.early_result)
        step.result =
            needs.fixed_result != kNoRegister ? needs.fixed_result : choose_result(node, step.inputs, class_of(&node));
      if (!deaths.result_is_unused) {
        occupy(step.result, &node, false);
        live_.insert(liveness_.number_of(&node));
      }
    }
    step.moves = graph_.arena.copy<Move>(moves_);
  }

  void scan(const Block* block) {
    BlockInfo& info = blocks_[block->index];
    block_ = block;
    position_ = info.start;
    block_end_ = info.start + block->nodes.size();
    enter(block);
    info.entry = file_;
    find_deaths(block);
    const std::span<Step> steps = result_.steps[block->index] = graph_.arena.make_array<Step>(block->nodes.size());
    for (size_t index = 0; index < steps.size(); ++index) {
      ++position_;
      scan(*block->nodes[index], deaths_[index], steps[index]);
    }
    live_.erase_all(liveness_.live_out(block));
    info.exit = file_;
    info.is_scanned = true;
  }

  Graph& graph_;
  const Layout& layout_;
  const Target& target_;
  Liveness liveness_;
  SideTable<ValueInfo> values_;
  std::vector<BlockInfo> blocks_;
  std::vector<uint32_t> uses_;
  BitSet live_;
  BitSet references_;
  RegisterFile file_;
  const Block* block_ = nullptr;
  uint32_t position_ = 0;
  uint32_t block_end_ = 0;
  std::vector<Move> moves_;
  std::vector<const Node*> dying_;
  std::vector<Deaths> deaths_;
  std::vector<const Node*> scratch_;
  Allocation result_;
};

}  // namespace

Allocation allocate_registers(Graph& graph, const Layout& layout, const Target& target) {
  return LinearScan(graph, layout, target).run();
}

}  // namespace hearth::opt
