#pragma once

// A method's basic blocks, with each subroutine copied for each jsr that calls it.
//
// A *context* is one chain of calls of subroutines; context 0 is the method's own code. Code can leave a subroutine by
// any jump, so a block belongs to the outermost context of the chain that can reach it without a jsr.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "classfile/class_file_tables.h"
#include "classfile/instruction.h"
#include "model/method.h"

namespace hearth::opt {

class BasicBlocks {
 public:
  // One context's copy of a block. Those of context 0 come first, in the order of the bytecode.
  using Id = uint32_t;

  struct Block {
    uint32_t start;
    uint32_t end;
    uint32_t last;  // The bci of its last instruction.
    bool throws_explicitly = false;
  };
  struct Handler : ExceptionHandler {
    bool has_run;
  };

  explicit BasicBlocks(const Method& method);

  // Why the blocks are of no use; empty if they are.
  std::string_view obstacle() const { return obstacle_; }
  uint32_t context_count() const { return contexts_.size(); }
  Id id_limit() const { return context_count() * blocks_.size(); }
  const Block& operator[](Id id) const { return blocks_[id - first_of(context_of(id))]; }
  uint32_t context_of(Id id) const { return id < blocks_.size() ? 0 : id / blocks_.size(); }
  // Whether control can ever be in this copy.
  bool exists(Id id) const;
  // The block that has `bci`, for code that runs on or jumps there from `context`.
  Id at(uint32_t context, uint32_t bci) const;
  std::span<const Handler> handlers() const { return handlers_; }
  std::span<const uint16_t> instructions_of(const Block& block) const;

  // Calls and athrow reach a handler in compiled code. A failing check deoptimizes first, but see ignored_exceptions.h.
  template <class Visit>
  void for_each_successor(Id id, bool all_handlers, Visit visit) const {
    const uint32_t context = context_of(id);
    const Block& block = (*this)[id];
    const Instruction last(method_.code, block.last);
    for_each_handler(block, all_handlers, [&](uint32_t bci) { visit(at(context, bci)); });
    if (is_jsr(last.opcode())) return visit(first_of(callee_of(id)) + block_at_[last.branch_target()]);
    if (last.opcode() == Bytecode::k_ret) return visit(at(contexts_[context].caller, contexts_[context].return_bci));
    for_each_next(block, [&](uint32_t bci) { visit(at(context, bci)); });
  }

 private:
  struct Context {
    uint32_t caller;
    Id call;  // The block that ends in the jsr.
    uint32_t return_bci;
    std::vector<bool> reaches;  // By block; empty in a method without subroutines.
  };

  Id first_of(uint32_t context) const { return context * blocks_.size(); }
  uint32_t callee_of(Id call) const;
  void find_blocks();
  std::vector<bool> reached_from(uint32_t bci) const;
  void find_contexts();
  bool returns_to_its_caller(Id id) const;

  template <class Visit>
  void for_each_handler(const Block& block, bool all, Visit visit) const {
    for (const Handler& handler : handlers_) {
      if (handler.covers(block.start) &&
          (all || (handler.has_run && (block.throws_explicitly || handler.catch_type_index != 0))))
        visit(handler.handler_bci);
    }
  }

  // Steps over a jsr.
  template <class Visit>
  void for_each_next(const Block& block, Visit visit) const {
    const Instruction last(method_.code, block.last);
    if (!is_jsr(last.opcode())) last.for_each_target(visit);
    if ((is_jsr(last.opcode()) || !has_flag(last.opcode(), kNoFallThrough)) && block.end < method_.code_length())
      visit(block.end);
  }

  const Method& method_;
  std::string_view obstacle_;
  std::vector<Handler> handlers_;
  std::vector<Block> blocks_;
  std::vector<uint16_t> block_at_;  // By the bci of an instruction.
  std::vector<uint16_t> instructions_;
  std::vector<Context> contexts_;  // By `call`.
};

}  // namespace hearth::opt
