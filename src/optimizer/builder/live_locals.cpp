#include "optimizer/builder/live_locals.h"

#include <algorithm>
#include <ranges>

#include "runtime/debugging.h"

namespace hearth::opt {
namespace {

constexpr size_t kMaxWords = size_t{4} << 20;

bool reads_local(Bytecode op) { return has_flag(op, kLoadsLocal) || op == Bytecode::k_iinc || op == Bytecode::k_ret; }

}  // namespace

uint32_t value_slot(Instruction at) {
  const BytecodeInfo& info = bytecode_info(at.opcode());
  return at.local_index() + (info.pushed_slots + info.popped_slots == 2 ? 1 : 0);
}

bool LiveLocals::analyse() {
  const size_t size = words_ * method_.code_length() * blocks_.context_count();
  if (size > kMaxWords || (is_debuggable && blocks_.context_count() > 1)) return false;
  live_.resize(size);
  std::vector<uint64_t> live(words_);
  std::vector<uint64_t> in_handlers(words_);
  const auto add = [this](std::vector<uint64_t>& set, BasicBlocks::Id block) {
    for (size_t word = 0; word < words_; ++word) set[word] |= at_start(block).words[word];
  };
  for (bool changed = true; changed;) {
    changed = false;
    bool has_backward_edges = false;
    for (BasicBlocks::Id id = blocks_.id_limit(); id-- > 0;) {
      if (!blocks_.exists(id)) continue;
      std::ranges::fill(live, 0);
      std::ranges::fill(in_handlers, 0);
      for (const BasicBlocks::Handler& handler : blocks_.handlers()) {
        if (handler.covers(blocks_[id].start))
          add(in_handlers, blocks_.at(blocks_.context_of(id), handler.handler_bci));
      }
      blocks_.for_each_successor(id, true, [&](BasicBlocks::Id next) {
        add(live, next);
        has_backward_edges |= next <= id;
      });
      for (const uint32_t bci : std::views::reverse(blocks_.instructions_of(blocks_[id]))) {
        const Instruction at(method_.code, bci);
        if (has_flag(at.opcode(), kStoresLocal)) {
          for (uint32_t slot = at.local_index(); slot <= value_slot(at); ++slot)
            live[slot / 64] &= ~(uint64_t{1} << slot % 64);
        }
        if (reads_local(at.opcode())) live[value_slot(at) / 64] |= uint64_t{1} << value_slot(at) % 64;
        for (size_t word = 0; word < words_; ++word) {
          live[word] |= in_handlers[word];
          changed |= std::exchange(live_[offset_of(id, bci) + word], live[word]) != live[word];
        }
      }
    }
    changed &= has_backward_edges;
  }
  if (is_debuggable) keep_assigned_locals();
  return true;
}

void LiveLocals::keep_assigned_locals() {
  const LocalTypes& types = assigned_.emplace(method_.version->file, *method_.info);
  for (uint32_t bci = 0; bci < method_.code_length(); bci = Instruction(method_.code, bci).next_bci()) {
    for (uint32_t slot = 0; slot < method_.max_locals; ++slot) {
      if (types.at(bci, slot) != BasicType::kVoid) live_[bci * words_ + slot / 64] |= uint64_t{1} << slot % 64;
    }
  }
}

// The verifier makes every use that the value can reach agree.
Type LiveLocals::type_at_start(BasicBlocks::Id block, uint32_t local) const {
  if (assigned_) return type_of(assigned_->at(blocks_[block].start, local));
  std::vector<bool> seen(blocks_.id_limit());
  std::vector<BasicBlocks::Id> work{block};
  while (!work.empty()) {
    const BasicBlocks::Id id = work.back();
    work.pop_back();
    bool overwritten = false;
    for (Instruction at(method_.code, blocks_[id].start); at.bci() < blocks_[id].end && !overwritten;
         at = Instruction(method_.code, at.next_bci())) {
      if (reads_local(at.opcode()) && value_slot(at) == local) {
        const char letter = has_flag(at.opcode(), kLoadsLocal) ? bytecode_info(at.opcode()).pushed()[0] : 'I';
        return type_of(basic_type_of(letter));
      }
      overwritten = has_flag(at.opcode(), kStoresLocal) && at.local_index() <= local && local <= value_slot(at);
    }
    blocks_.for_each_successor(id, true, [&](BasicBlocks::Id next) {
      const bool is_handler =
          std::ranges::count(blocks_.handlers(), blocks_[next].start, &ExceptionHandler::handler_bci) != 0;
      if ((overwritten && !is_handler) || seen[next] || !at_start(next).contains(local)) return;
      seen[next] = true;
      work.push_back(next);
    });
  }
  return Type::kVoid;
}

}  // namespace hearth::opt
