#pragma once

// What cold code has seen. A profile belongs to its method and outlives every body. Generated code updates the
// counts without synchronization, so they are estimates; but a count is zero only if the event never happened.

#include <cstdint>
#include <span>

#include "base/function_ref.h"
#include "base/low_memory.h"
#include "classfile/instruction.h"
#include "model/trap.h"

namespace hearth {

struct Class;
struct Method;

// The first two classes seen at a call, a type test, or as the array of aastore. They are held weakly.
struct TypeProfile {
  struct Row {
    LowPtr<Class> cls;
    uint32_t count;
  };
  Row rows[2];
  uint32_t other_count;
  uint32_t saw_null;
};

struct BranchProfile {
  uint32_t taken;
  uint32_t not_taken;
};

struct Profile {
  struct Site {
    uint32_t bci;
    uint32_t first_cell;
  };

  // A conditional branch has a BranchProfile, a switch a count for each case and then one for the default, and an
  // instruction for which `has_type_profile` holds a TypeProfile. A call has another for its result, and the method
  // one for each argument, if -XX:TypeProfileLevel asks for them.
  static bool has_type_profile(Bytecode op);
  static bool profiles_result(const Method& method, Instruction call);
  // In optimizer-only mode the interpreter profiles, and every profile has `cells_by_bci`. Set before any is made.
  static inline constinit bool is_kept_by_interpreter = false;
  // Made on first use. Thread-safe; never collects.
  static Profile& of(Method& method);

  uint32_t* cells_at(uint32_t bci) const;
  BranchProfile& branch_at(uint32_t bci) const { return *reinterpret_cast<BranchProfile*>(cells_at(bci)); }
  TypeProfile& types_at(uint32_t bci) const { return *reinterpret_cast<TypeProfile*>(cells_at(bci)); }
  TypeProfile& result_types_at(Instruction call) const {
    return (&types_at(call.bci()))[has_type_profile(call.opcode()) ? 1 : 0];
  }
  // Moves the counts of classes that are being unloaded to `other_count`.
  void forget_classes(const Method& method, FunctionRef<bool(const Class&)> is_dead) const;

  uint32_t trap_count(uint32_t bci, Trap trap) const;
  // Thread-safe; never collects.
  static void record_trap(Method& method, uint32_t bci, Trap trap);

  struct TrapRecord {
    LowPtr<TrapRecord> next;
    uint16_t bci;
    Trap trap;
    uint8_t count;  // Saturates.
  };
  LowPtr<TrapRecord> traps;
  uint32_t entries;       // Calls.
  std::span<Site> sites;  // In bytecode order.
  uint32_t* cells;
  uint32_t cell_count;
  LowPtr<LowPtr<uint32_t>> cells_by_bci;
  LowPtr<TypeProfile> argument_types;  // By argument; or null.
};

}  // namespace hearth
