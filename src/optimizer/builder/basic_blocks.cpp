#include "optimizer/builder/basic_blocks.h"

#include <algorithm>

#include "model/class.h"
#include "optimizer/builder/vm_view.h"

namespace hearth::opt {
namespace {

constexpr size_t kMaxCopiedBlocks = 1 << 18;

}  // namespace

BasicBlocks::BasicBlocks(const Method& method) : method_(method), contexts_(1) {
  for (const ExceptionHandler handler : method.version->file.exception_table(*method.info)) {
    handlers_.push_back({handler, VmView::trap_count(method, handler.handler_bci, Trap::kHandlerEntered) != 0});
  }
  find_blocks();
  const auto has_subroutines = [&](const Block& block) {
    const Bytecode op = Instruction(method_.code, block.last).opcode();
    return is_jsr(op) || op == Bytecode::k_ret;
  };
  if (std::ranges::any_of(blocks_, has_subroutines)) find_contexts();
}

void BasicBlocks::find_blocks() {
  const uint32_t length = method_.code_length();
  block_at_.resize(length + 1);
  for (const Handler& handler : handlers_)
    block_at_[handler.start_bci] = block_at_[handler.end_bci] = block_at_[handler.handler_bci] = 1;
  block_at_[0] = 1;
  for (Instruction at(method_.code, 0); at.bci() < length; at = Instruction(method_.code, at.next_bci())) {
    instructions_.push_back(at.bci());
    if (!has_flag(at.opcode(), kEndsBlock)) continue;
    block_at_[at.next_bci()] = 1;
    at.for_each_target([&](uint32_t target) { block_at_[target] = 1; });
  }
  for (const uint32_t bci : instructions_) {
    if (block_at_[bci] != 0) blocks_.push_back({bci, 0, 0});
    block_at_[bci] = blocks_.size() - 1;
    const Instruction at(method_.code, bci);
    blocks_.back().last = bci;
    blocks_.back().end = at.next_bci();
    blocks_.back().throws_explicitly |= has_flag(at.opcode(), kInvokes) || at.opcode() == Bytecode::k_athrow;
  }
  block_at_[length] = blocks_.size() - 1;
}

std::vector<bool> BasicBlocks::reached_from(uint32_t bci) const {
  std::vector<bool> reached(blocks_.size());
  std::vector<uint32_t> work{bci};
  const auto push = [&](uint32_t next) { work.push_back(next); };
  while (!work.empty()) {
    const uint32_t block = block_at_[work.back()];
    work.pop_back();
    if (reached[block]) continue;
    reached[block] = true;
    for_each_handler(blocks_[block], true, push);
    for_each_next(blocks_[block], push);
  }
  return reached;
}

// Compilers start a subroutine by storing its address, and return through that local.
bool BasicBlocks::returns_to_its_caller(Id id) const {
  const Context& context = contexts_[context_of(id)];
  if (context_of(id) == 0 || context.return_bci == method_.code_length()) return false;
  const Instruction first(method_.code, Instruction(method_.code, (*this)[context.call].last).branch_target());
  return has_flag(first.opcode(), kStoresLocal) &&
         first.local_index() == Instruction(method_.code, (*this)[id].last).local_index();
}

void BasicBlocks::find_contexts() {
  contexts_[0].reaches = reached_from(0);
  for (Id id = 0; id < id_limit() && obstacle_.empty(); ++id) {
    if (!exists(id)) continue;
    const Instruction last(method_.code, (*this)[id].last);
    if (last.opcode() == Bytecode::k_ret && !returns_to_its_caller(id)) obstacle_ = "irregular subroutines";
    if (!is_jsr(last.opcode())) continue;
    contexts_.push_back({context_of(id), id, last.next_bci(), reached_from(last.branch_target())});
    if (!exists(first_of(context_count() - 1) + block_at_[last.branch_target()])) obstacle_ = "irregular subroutines";
    if (id_limit() > kMaxCopiedBlocks) obstacle_ = "too many calls of subroutines";
  }
}

uint32_t BasicBlocks::callee_of(Id call) const {
  return std::ranges::lower_bound(contexts_.begin() + 1, contexts_.end(), call, {}, &Context::call) - contexts_.begin();
}

bool BasicBlocks::exists(Id id) const {
  const uint32_t context = context_of(id);
  const std::vector<bool>& reaches = contexts_[context].reaches;
  return reaches.empty() || (reaches[id - first_of(context)] && at(context, (*this)[id].start) == id);
}

BasicBlocks::Id BasicBlocks::at(uint32_t context, uint32_t bci) const {
  const uint32_t block = block_at_[bci];
  for (uint32_t outer = context; outer != 0;) {
    outer = contexts_[outer].caller;
    if (contexts_[outer].reaches[block]) context = outer;
  }
  return first_of(context) + block;
}

std::span<const uint16_t> BasicBlocks::instructions_of(const Block& block) const {
  const auto first = std::ranges::lower_bound(instructions_, block.start);
  return {first, std::find(first, instructions_.end(), block.last) + 1};
}

}  // namespace hearth::opt
