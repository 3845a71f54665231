#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "classfile/local_types.h"
#include "optimizer/builder/basic_blocks.h"
#include "optimizer/il/node.h"

namespace hearth::opt {

// The slot that holds the value which the instruction loads, stores or increments: a long's or double's second.
uint32_t value_slot(Instruction at);

// The locals that may yet be read, before one instruction.
struct LiveSet {
  const uint64_t* words;

  bool contains(uint32_t local) const { return (words[local / 64] >> local % 64 & 1) != 0; }
};

class LiveLocals {
 public:
  LiveLocals(const Method& method, const BasicBlocks& blocks)
      : method_(method), blocks_(blocks), words_(method.max_locals / 64 + 1) {}

  // False if that would take too much memory, or would hide a subroutine's locals from a debugger.
  bool analyse();
  // `bci` is in the block.
  LiveSet before(BasicBlocks::Id block, uint32_t bci) const { return {&live_[offset_of(block, bci)]}; }
  // Of a live one.
  Type type_at_start(BasicBlocks::Id block, uint32_t local) const;

 private:
  void keep_assigned_locals();
  size_t offset_of(BasicBlocks::Id block, uint32_t bci) const {
    return (size_t{blocks_.context_of(block)} * method_.code_length() + bci) * words_;
  }
  LiveSet at_start(BasicBlocks::Id block) const { return before(block, blocks_[block].start); }

  const Method& method_;
  const BasicBlocks& blocks_;
  size_t words_;
  std::optional<LocalTypes> assigned_;  // If a debugger may read them, all locals that hold a value count as live.
  std::vector<uint64_t> live_;          // By context, then bci.
};

}  // namespace hearth::opt
