// Which slots of an interpreter frame hold references, found by dataflow over the bytecode.
//
// A slot counts as a reference only if it holds one on every path, since frames are not zeroed. Inside a subroutine
// that depends on the caller, so states are kept apart for each set of live return addresses, and a query reads the
// real frame to choose among them. Only the states at the starts of blocks are stored; a query replays one block.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "classfile/class_file.h"

namespace hearth {

class Instruction;

// A frame before an instruction runs. Slots number the locals from 0, then the operand stack from its bottom at
// max_locals. A long or a double takes two.
class SlotMap {
 public:
  uint32_t local_count() const { return local_count_; }
  uint32_t stack_depth() const { return slot_count() - local_count_; }
  uint32_t slot_count() const { return static_cast<uint32_t>(slots_.size()); }
  bool is_reference(uint32_t slot) const { return slots_[slot] == kReference; }
  bool stack_is_reference(uint32_t from_bottom) const { return is_reference(local_count_ + from_bottom); }

 private:
  friend class SlotMaps;

  // Any other content is a return address, which is never 0 or 1: a jsr is three bytes long.
  static constexpr uint16_t kValue = 0;
  static constexpr uint16_t kReference = 1;

  // Advances past `instruction`, and tells whether a local changed.
  bool apply(const ClassFile& file, const Instruction& instruction);
  // Whether some slot holds a return address in both maps, and not the same one.
  bool is_distinguishable_from(const SlotMap& other) const;
  // Keeps what holds in both maps, and tells whether anything was lost.
  bool intersect(const SlotMap& other);

  std::vector<uint16_t> slots_;
  uint32_t local_count_ = 0;
};

// Immutable once built, so any thread may query it.
class SlotMaps {
 public:
  // Gives the low 32 bits of a slot of the real frame, where jsr stored the bci of the instruction after it. Called
  // only for methods with subroutines.
  using SlotReader = std::function<uint32_t(uint32_t slot)>;

  // Nested subroutines multiply a block's states, so a class with more than this is refused when it is linked.
  static constexpr size_t kMaxStatesPerBlock = 1024;
  static bool is_within_limit(const ClassFile& file, const MethodInfo& method);

  // The method has code, which is verified or trusted. The class's bytes and index must outlive the maps.
  SlotMaps(const ClassFile& file, const MethodInfo& method);

  bool is_reachable(uint32_t bci) const;
  // `bci` starts an instruction. An unreachable one has an empty stack and no references.
  SlotMap at(uint32_t bci, const SlotReader& read_slot = {}) const;
  uint32_t stack_depth_at(uint32_t bci) const;

 private:
  class Analysis;

  struct BlockState {
    uint16_t start_bci;
    uint16_t end_bci;
    uint16_t stack_depth;
    uint32_t bits_at;       // In references_.
    uint32_t addresses_at;  // In addresses_.
    uint32_t address_count;
  };
  struct ReturnAddress {
    uint32_t slot;
    uint16_t bci;
  };

  std::span<const BlockState> states_around(uint32_t bci) const;
  SlotMap replay(const BlockState& state, uint32_t bci) const;

  ClassFile file_;
  const MethodInfo* method_;
  // Ordered by start_bci. Unreachable blocks have none.
  std::vector<BlockState> states_;
  std::vector<bool> references_;
  std::vector<ReturnAddress> addresses_;
};

}  // namespace hearth
