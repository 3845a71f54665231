#pragma once

// Emits the steps of an allocation. Unless its Needs say otherwise, a node's result may share a register with any of
// its inputs. Slow paths and deoptimization exits follow all the blocks.

#include <functional>
#include <map>
#include <vector>

#include "optimizer/x64/generate_code.h"
#include "x64/macro_assembler.h"

namespace hearth::x64 {

using namespace opt;  // NOLINT(google-build-using-namespace): this is the optimizer's back end.
using opt::Condition;

class CodeGenerator {
 public:
  CodeGenerator(const OptimizationRequest& request, Graph& graph, const Layout& layout, const Allocation& allocation);
  std::optional<GeneratedCode> generate() &&;

 private:
  struct PendingSafepoint {
    SafepointTableWriter::Entry entry;
    Label address;
    uint32_t past_address;
    Label handler;
  };
  struct ExitPath {
    Label entry;
    const Step* step;
  };

  // code_generator.cpp: blocks, control and calls.
  std::vector<const Block*> emission_order() const;
  const Block* final_target(const Block* block) const;
  void emit_prologue();
  void emit_step(const Step& step);
  void jump_to(const Block* block);
  void emit_branch(const Step& step);
  void emit_switch(const Step& step);
  void emit_return(const Step& step);
  void emit_incoming(const Step& step);
  void pass_arguments(const Step& step, std::span<const Reg64> registers);
  void emit_call(const Step& step);
  void emit_kernel_call(const Step& step);
  void emit_vector_loop(const Step& step);
  Label defer(std::function<void()> emit_path);

  // operands.cpp: places and moves.
  static Reg64 gpr(int8_t reg) { return Reg64(reg); }
  static Reg64 gpr(const Place& place) { return Reg64(place.reg); }
  static Xmm xmm(int8_t reg) { return Xmm(reg - kFirstFloatRegister); }
  static Xmm xmm(const Place& place) { return xmm(place.reg); }
  int32_t slot_of(const Node* value) const { return first_slot_ + allocation_.slots[value->id]; }
  RegExp address_of_slot(const Node* value) const { return rbp + baseline_frame::slot_offset(slot_of(value)); }
  uint32_t immediate(const Node* constant);
  void load(const Reg64& destination, const Place& source);
  void load(const Xmm& destination, const Place& source);
  void move(const Place& to, const Place& from);
  void move_all(std::span<const Move> moves);
  // Passes the place to `emit` as a register, a memory operand or an immediate.
  template <class Emit>
  void with_operand(const Place& place, Emit emit) {
    const bool wide = is_wide(place.value->type);
    if (place.in_register()) return emit(sized(gpr(place), wide));
    if (place.in_slot()) return emit(sized_memory(wide)[address_of_slot(place.value)]);
    emit(immediate(place.value));
  }
  // Likewise, for an instruction that ends with the operand.
  void with_float_operand(const Place& place, FunctionRef<void(const Operand&)> emit);
  void with_literal(uint64_t bits, FunctionRef<void(const Operand&)> emit);
  void emit_literals();

  // safepoints.cpp
  ValueLocation locate(const Node* value, const Snapshot& snapshot, std::vector<VirtualObject>& objects);
  uint32_t record_state(const Node* state, const Snapshot& snapshot, std::vector<VirtualObject>& objects);
  // At the current address, which is a return address.
  PendingSafepoint& record_safepoint(const Step& step, Trap trap = Trap::kNone);
  // Before an instruction that faults if the node's first input is null.
  void expect_null(const Step& step);
  Label exit_path(const Step& step);
  void emit_exit(const Step& step);

  // conditions.cpp
  When emit_test(const Step& step);
  When compare_integers(const Step& step);
  When compare_floats(const Step& step);
  void test_class(const Step& step);
  void test_subtype(const Step& step, const Class& super);
  void emit_blend(const Step& step);
  void emit_select(const Step& step);
  void emit_three_way_compare(const Step& step);

  // arithmetic.cpp
  void emit_arithmetic(const Step& step);
  void emit_integer_binary(const Step& step);
  void emit_division(const Step& step);
  void emit_shift(const Step& step);
  void emit_integer_unary(const Step& step);
  void emit_float_binary(const Step& step);
  void emit_float_extreme(const Step& step);
  void emit_float_unary(const Step& step);
  void emit_conversion(const Step& step);

  // memory.cpp
  bool emit_memory_access(const Step& step);
  RegExp field_address(const Place& object, int64_t offset);
  RegExp element_address(const Step& step);
  RegExp unsafe_address(const Step& step);
  void emit_load(const Step& step, BasicType type, const RegExp& address);
  void emit_store(const Step& step, FunctionRef<RegExp()> address);
  void emit_atomic(const Step& step);
  void emit_allocation(const Step& step);
  void emit_box(const Step& step);

  const OptimizationRequest& request_;
  Graph& graph_;
  const Layout& layout_;
  const Allocation& allocation_;
  MacroAssembler a_;
  int32_t first_slot_;
  uint32_t frame_size_ = 0;
  bool synchronizes_ = false;  // So the objects that it changes are likely to be shared.
  std::vector<Label> labels_;  // By block index.
  const Block* next_block_ = nullptr;
  std::vector<std::pair<Label, std::function<void()>>> slow_paths_;
  std::vector<ExitPath> exits_;
  std::map<uint64_t, Label> literals_;
  SafepointTableWriter table_;
  std::vector<PendingSafepoint> safepoints_;
  std::vector<ValueLocation> locations_;
  std::vector<bool> needed_constants_;
};

}  // namespace hearth::x64
