#pragma once

// The semantics of every bytecode for the two lower tiers, written once. A tier supplies the instruction's operands,
// as constants (the template compiler) or as code that reads them (the interpreter), and the transfers of control.
//
// Wherever the VM may collect and return, the frame is exactly as before the instruction, so emitters link and
// allocate before they pop. Where it only throws, the operand stack no longer matters.

#include <optional>

#include "base/function_ref.h"
#include "baseline/x64/operand_stack.h"
#include "classfile/bytecodes.h"

namespace hearth::x64 {

// Of a conditional branch.
When condition_of(Bytecode op);

class Emitters {
 public:
  Emitters(const Emitters&) = delete;
  Emitters& operator=(const Emitters&) = delete;

 protected:
  static constexpr uint32_t kAnyLink = UINT32_MAX;

  explicit Emitters(int32_t first_stack_slot) : stack_(a_, first_stack_slot) {}
  ~Emitters() = default;

  // `op` is never `wide`.
  void emit(Bytecode op);

  // Operands. A local's index is that of its first slot.
  virtual Value immediate() = 0;
  virtual Value local_index() = 0;
  // The operand of ldc, if it is there to be had without linking.
  virtual std::optional<Value> known_constant() = 0;
  // The pool entry, if it is known now to have one of the `permissions`, or to get it from `link`, with nothing left
  // to check at run time but what this call emits.
  virtual std::optional<PoolEntry> known_entry(uint32_t permissions) = 0;
  // Loads the entry as it stands: its link to r10 and its value to r11.
  virtual void load_entry() = 0;
  // Likewise, but first links it unless it has one of the `permissions`, less the put permissions that the running
  // method lacks.
  virtual void link(uint32_t permissions) = 0;
  // Emits `access` for the field's type, or for each that the link in r10 may name.
  virtual void for_field_type(FunctionRef<void(BasicType)> access) = 0;

  // The next memory access may be a null check.
  virtual void expect_trap() = 0;
  // Calls a stub that throws, or one that needs the frame as it was before the instruction.
  virtual void call_stub(Stub stub) = 0;
  // Out-of-line calls, with the two values in r10 and r11. One that returns comes back to `resume` with its result in
  // `result`; the stack has been synced.
  virtual Label throw_path(Stub stub, const Value& first = {}, const Value& second = {}) = 0;
  virtual Label allocation_path(Stub stub, const Value& operand, const Reg64& result, Label resume) = 0;
  virtual void record_type(const Reg64& object) = 0;

  // Control. The stack has been synced.
  virtual void branch(When condition) = 0;
  // If an if<cond> follows that can be emitted together with this comparison, its condition; `branch` then emits it.
  virtual std::optional<When> following_branch() = 0;
  virtual void jump_to_subroutine() = 0;
  virtual void return_from_subroutine(const Reg64& bci) = 0;
  virtual void select_case(const Reg64& key) = 0;
  // Narrows an int in rax to the method's result type, and releases its monitors.
  virtual void prepare_return(bool narrows) = 0;
  virtual void note_monitor_use() = 0;
  // Takes the arguments from the stack, followed by the appendix in r11 if the link in r10 says so, to where the callee
  // expects them. Unless the entry is known, the resolved method is in rbx, and stays there.
  virtual void pass_arguments(bool may_have_appendix) = 0;
  // Of invokespecial, with the callee in rbx and the receiver's class in rax. The verifier takes any object for an
  // instance of an interface, so an interface's own calls are checked here. Constructors are exempt.
  virtual void check_special_receiver() = 0;
  // Calls the method in rbx, or a stub that selects one, and pushes the result.
  virtual void call_method(std::optional<Stub> through = std::nullopt) = 0;

  MacroAssembler a_;
  OperandStack stack_;

 private:
  // emitters.cpp
  void load_local(bool is_wide);
  void store_local(bool is_wide);
  void increment_local();
  RegExp local_address(const Value& index, bool is_wide);
  void shuffle(Bytecode op);
  void load_constant(bool is_wide);
  void compare_and_branch(When condition, bool with_zero);
  void return_value(BasicType type);

  // arithmetic_emitters.cpp
  bool emit_arithmetic(Bytecode op);
  template <class Emit>
  void with_operand(const Value& value, bool is_wide, Emit emit);
  template <class Emit>
  void integer_operation(bool is_wide, Emit emit);
  void compare(const Value& left, const Value& right, bool is_wide);
  void multiply(bool is_wide);
  void divide(bool is_wide, bool wants_remainder);
  void shift(Bytecode op, bool is_wide);
  void float_operation(Bytecode op, bool is_wide);
  void float_remainder(bool is_wide);
  void negate_value(BasicType type);
  void convert(BasicType from, BasicType to);
  void compare_longs();
  void compare_floats(bool is_wide, bool nan_is_greater);

  // object_emitters.cpp
  bool emit_object_access(Bytecode op);
  Value pop_index();
  void check_index(const Reg64& array, const Value& index);
  RegExp element_address(BasicType type, const Reg64& array, const Value& index);
  void load_element(BasicType type);
  void store_element(BasicType type);
  void check_array_store(const Reg64& array, const Reg64& value);
  void push_loaded(BasicType type, const RegExp& source, const Reg64& spare);
  RegExp field_address(const std::optional<PoolEntry>& entry, const std::optional<Reg64>& object);
  void get_field(bool is_static);
  void put_field(bool is_static);
  void store_field(BasicType type, bool is_static, const std::optional<PoolEntry>& entry);
  void new_instance();
  int load_array_class(bool of_references, Label slow);
  void new_array(bool of_references);
  void new_multi_array();
  void test_type(bool is_cast);
  void monitor(bool enters);

  // call_emitters.cpp
  void invoke_direct(uint32_t permission);
  void invoke_dispatched();
  void invoke_dynamic();
  void link_with_appendix();
  void load_receiver_class();
};

}  // namespace hearth::x64
