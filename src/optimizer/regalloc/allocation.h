#pragma once

// Linear-scan register allocation with splitting, in the manner of second-chance binpacking: one scan over the
// blocks in layout order keeps values in registers until one is needed, evicts the value whose next use is farthest,
// and reloads it later, perhaps elsewhere. A value is stored at most once on any path, and only on the paths that
// evict it. The first predecessor to be scanned fixes a block's registers; the others get moves at their ends, which
// puts the cost of a merge on the unlikely paths.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "optimizer/il/graph.h"
#include "optimizer/regalloc/layout.h"

namespace hearth::opt {

// General registers come first, then from kFirstFloatRegister the others.
using RegisterSet = uint32_t;
inline constexpr int kRegisterCount = 32;
inline constexpr int kFirstFloatRegister = 16;
inline constexpr int8_t kNoRegister = -1;

// What a node's code needs.
struct Needs {
  // By input: it may stay a constant, or stay in its slot. From the 32nd on, as the 31st.
  uint32_t constant_inputs = 0;
  uint32_t slot_inputs = 0;
  RegisterSet clobbers = 0;  // Inputs may be in these; the code reads them first.
  int8_t fixed_result = kNoRegister;
  uint8_t temporaries = 0;    // General registers, distinct from all inputs and clobbers.
  bool early_result = false;  // The result is written while inputs or the state are still needed.
};

// What the allocator knows of the machine.
struct Target {
  RegisterSet allocatable;
  Needs (*needs_of)(const Node& node);
  int8_t (*preferred_register)(const Node& user, size_t input);
};

// A value and where it is: in a register, or else in its own slot, or nowhere if it is a constant.
struct Place {
  const Node* value = nullptr;
  int8_t reg = kNoRegister;

  bool in_register() const { return reg != kNoRegister; }
  bool is_constant() const { return !in_register() && value->has(kFloating); }
  bool in_slot() const { return !in_register() && !value->has(kFloating); }
};

struct Move {
  Place to;
  Place from;
};

// Where everything live is at a node that has a state. A value that is in no register is in its slot.
struct Snapshot {
  std::array<const Node*, kRegisterCount> registers;
  std::span<const Node*> references_in_slots;  // At a safepoint.
};

struct Step {
  static constexpr int kMaxTemporaries = 4;

  const Node* node;
  std::span<Move> moves;  // Before the node, in order; but before a Goto, all at once.
  std::span<Place> inputs;
  int8_t result = kNoRegister;
  std::array<int8_t, kMaxTemporaries> temporaries = {};
  const Snapshot* snapshot = nullptr;
};

struct Allocation {
  std::vector<std::span<Step>> steps;  // By block index.
  std::vector<int32_t> slots;          // By node id; negative for a value that never needs one.
  int32_t slot_count = 0;
};

Allocation allocate_registers(Graph& graph, const Layout& layout, const Target& target);

}  // namespace hearth::opt
