#include "optimizer/regalloc/checker.h"

#include <fmt/core.h>

#include <algorithm>

namespace hearth::opt {
namespace {

// What each register, and then each slot, is sure to hold.
using Contents = std::vector<const Node*>;

class Checker {
 public:
  Checker(const Graph& graph, const Allocation& allocation, const Target& target)
      : graph_(graph), allocation_(allocation), target_(target), entries_(graph.blocks.size()) {}

  // Contents only shrink, so a flaw that is seen before the fixed point is one there too.
  std::string run() && {
    entries_[0].resize(kRegisterCount + allocation_.slot_count);
    for (bool changed = true; changed && flaw_.empty();) {
      changed = false;
      for (const Block* block : graph_.blocks) {
        run_block(*block);
        for (const Block* successor : block->successors)
          changed |= flow_into(*successor) && successor->index <= block->index;
      }
    }
    return std::move(flaw_);
  }

 private:
  bool expect(bool holds, std::string_view otherwise, const Node* value) {
    if (!holds && flaw_.empty())
      flaw_ = fmt::format("at v{} ({}) in b{}, v{} {}", node_->id, name_of(node_->op), node_->block->id, value->id,
                          otherwise);
    return holds;
  }

  const Node*& at(const Place& place) {
    if (place.in_register()) return held_[place.reg];
    const int32_t slot = allocation_.slots[place.value->id];
    return expect(slot >= 0 && slot < allocation_.slot_count, "has no slot", place.value) ? held_[kRegisterCount + slot]
                                                                                          : nowhere_;
  }
  void read(const Place& place) {
    expect(place.is_constant() || at(place) == place.value, "is not where it is read from", place.value);
  }
  void write(const Place& place) {
    if (place.in_register()) {
      expect((target_.allocatable >> place.reg & 1) != 0 &&
                 is_float(place.value->type) == (place.reg >= kFirstFloatRegister),
             "is in a register that it may not have", place.value);
    }
    at(place) = place.value;
  }
  // Copies from an earlier iteration.
  void forget(const Node* value) { std::ranges::replace(held_, value, nullptr); }

  bool flow_into(const Block& block) {
    Contents& entry = entries_[block.index];
    if (entry.empty()) {
      entry = held_;
      return true;
    }
    bool changed = false;
    for (size_t index = 0; index < entry.size(); ++index) {
      if (entry[index] != held_[index]) changed |= std::exchange(entry[index], nullptr) != nullptr;
    }
    return changed;
  }

  void run_block(const Block& block) {
    held_ = entries_[block.index];
    node_ = block.terminator();
    const std::span<const Step> steps = allocation_.steps[block.index];
    if (!expect(std::ranges::equal(steps, block.nodes, {}, &Step::node), "ends a block whose steps are not its nodes",
                node_))
      return;
    // Arguments and results are in their registers before their steps.
    for (const Step& step : steps) {
      if (arrives_in_register(*step.node)) held_[target_.needs_of(*step.node).fixed_result] = step.node;
    }
    for (const Step& step : steps) {
      node_ = step.node;
      node_->op == Op::kGoto ? run_edge(step.moves, block) : run_step(step);
    }
  }

  bool arrives_in_register(const Node& node) const {
    return (node.op == Op::kParameter || node.op == Op::kInvokeResult) &&
           target_.needs_of(node).fixed_result != kNoRegister;
  }

  void run_edge(std::span<const Move> moves, const Block& from) {
    const Block& to = *from.successors[0];
    for (const Move& move : moves) {
      read(move.from);
      const bool sets_phi = move.to.value->op == Op::kPhi && move.to.value->block == &to;
      expect(move.from.value == (sets_phi ? move.to.value->input(to.index_of_predecessor(&from)) : move.to.value),
             "is given another value", move.to.value);
    }
    for (const Node* phi : to.phis) forget(phi);
    for (const Move& move : moves) write(move.to);
    for (const Move& move : moves) read(move.to);
  }

  // Returns the registers that they are in.
  RegisterSet check_inputs(const Step& step, const Needs& needs) {
    RegisterSet registers = 0;
    for (size_t index = 0; index < node_->input_count; ++index) {
      const Place& place = step.inputs[index];
      expect(place.value == node_->input(index), "is not the input given", node_->input(index));
      read(place);
      const uint32_t allowed = place.is_constant() ? needs.constant_inputs : needs.slot_inputs;
      expect(place.in_register() || (allowed >> std::min<size_t>(index, 31) & 1) != 0, "must be in a register",
             place.value);
      if (place.in_register()) registers |= RegisterSet{1} << place.reg;
    }
    return registers;
  }

  void run_step(const Step& step) {
    const Needs needs = target_.needs_of(*node_);
    for (const Move& move : step.moves) {
      expect(move.to.value == move.from.value, "is given another value", move.to.value);
      read(move.from);
      write(move.to);
    }
    RegisterSet busy = check_inputs(step, needs) | needs.clobbers;
    const auto take = [&](int8_t reg) {
      expect((busy >> reg & 1) == 0, "has a scratch register that is in use", node_);
      busy |= RegisterSet{1} << reg;
      held_[reg] = nullptr;
    };
    std::ranges::for_each(std::span(step.temporaries).first(needs.temporaries), take);
    if (needs.early_result) take(step.result);
    for (int reg = 0; reg < kRegisterCount; ++reg) {
      if ((needs.clobbers >> reg & 1) != 0) held_[reg] = nullptr;
    }
    if (node_->state != nullptr) check_snapshot(*step.snapshot);
    if (node_->type == Type::kVoid) return;
    expect(needs.fixed_result == kNoRegister || step.result == needs.fixed_result, "is not in its fixed register",
           node_);
    if (arrives_in_register(*node_)) read({node_, step.result});
    forget(node_);
    write({node_, step.result});
  }

  void check_snapshot(const Snapshot& snapshot) {
    if (node_->has(kSafepoint)) collect(snapshot);
    for_each_state_value(node_->state, [&](const Node* value) {
      const auto* found = std::ranges::find(snapshot.registers, value);
      read({value,
            found != snapshot.registers.end() ? static_cast<int8_t>(found - snapshot.registers.begin()) : kNoRegister});
    });
  }

  void collect(const Snapshot& snapshot) {
    std::vector<Place> mapped;
    for (const Node* value : snapshot.references_in_slots) mapped.push_back({value, kNoRegister});
    for (int8_t reg = 0; reg < kRegisterCount; ++reg) {
      const Node* value = snapshot.registers[reg];
      if (value != nullptr && value->type == Type::kRef) mapped.push_back({value, reg});
    }
    for (const Place& place : mapped) {
      expect(place.value->type == Type::kRef && at(place) == place.value, "is not where the collector is told",
             place.value);
    }
    std::ranges::replace_if(
        held_, [](const Node* value) { return value != nullptr && value->type == Type::kRef; }, nullptr);
    for (const Place& place : mapped) at(place) = place.value;
  }

  const Graph& graph_;
  const Allocation& allocation_;
  const Target& target_;
  std::vector<Contents> entries_;  // By block index; empty until reached.
  Contents held_;
  const Node* nowhere_ = nullptr;
  const Node* node_ = nullptr;
  std::string flaw_;
};

}  // namespace

std::string find_flaw(const Graph& graph, const Allocation& allocation, const Target& target) {
  return Checker(graph, allocation, target).run();
}

}  // namespace hearth::opt
