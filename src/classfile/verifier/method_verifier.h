// Type-checks the methods of one class, one at a time, reusing its buffers.
//
// The first failure wins. Operations after it are harmless and their results are ignored, so the rule for an
// instruction reads straight through and only the main loop tests for failure.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "classfile/byte_reader.h"
#include "classfile/instruction.h"
#include "classfile/verifier/type_system.h"

namespace hearth::verifier {

class MethodVerifier {
 public:
  MethodVerifier(const ClassFile& file, TypeSystem& types) : file_(file), types_(types) {}

  // The method has code. After a failure the verifier cannot be used again.
  VerifyResult verify(const MethodInfo& method);
  // After a VerifyError: the frame before the instruction, the handlers and the stack map.
  [[gnu::cold]] std::string describe_failed_method();

 private:
  // The locals of all stack map frames form one tree, each frame naming its last local. Frames that chop and append
  // would take quadratic room as arrays.
  struct DeclaredLocal {
    Type type;
    uint32_t previous;
    uint32_t end_slot;            // 0 only for the root, which stands for no locals.
    bool has_uninitialized_this;  // Here or in an earlier local.
  };
  struct DeclaredFrame {
    uint32_t last_local;
    uint32_t first_stack_slot;  // In declared_stacks_.
    uint32_t stack_depth;
    bool is_this_uninitialized;
  };
  struct Handler {
    ExceptionHandler range;
    Type caught;
  };
  // What is known of one bci.
  struct Position {
    uint16_t frame_number = 0;  // Counts from 1.
    bool starts_instruction = false;
    bool starts_handler_range = false;
  };

  // method_verifier.cpp
  void find_instructions();
  void read_handlers();
  void check_local_variable_table();
  void check_code(uint32_t stop_bci);
  void check_handlers();
  void check_branch(uint32_t target);
  bool check_locals_match(const DeclaredFrame& frame, std::string_view problem);
  void check_matches(const DeclaredFrame& frame, std::string_view problem);
  void adopt(const DeclaredFrame& frame);
  const DeclaredFrame* frame_at(uint32_t bci) const;
  bool is_instruction(uint32_t bci) const { return bci < code_.size() && positions_[bci].starts_instruction; }

  // stack_map.cpp
  DeclaredFrame entry_frame();
  void read_stack_map(DeclaredFrame frame);
  void read_frame(ByteReader& in, uint8_t frame_type, DeclaredFrame& frame);
  Type read_type(ByteReader& in);
  void declare_local(DeclaredFrame& frame, Type type);
  void declare_operand(DeclaredFrame& frame, Type type);
  [[gnu::cold]] std::string describe_stack_map() const;

  // instruction_rules.cpp
  void check_instruction(const Instruction& instruction);
  void check_by_table(Bytecode op);
  void check_load(const Instruction& instruction);
  void check_store(const Instruction& instruction);
  void check_local(uint32_t local, Type expected);
  void check_element_access(Bytecode op);
  void check_shuffle(Bytecode op);
  void check_switch(const Instruction& instruction);
  void check_return(Bytecode op);
  void check_constant(const Instruction& instruction);
  void check_allocation(const Instruction& instruction);
  void check_field_access(const Instruction& instruction);
  void check_invoke(const Instruction& instruction);
  bool check_invoke_operands(const Instruction& instruction);
  void check_special_holder(uint16_t member_index, Type holder);
  void check_constructor_call(uint16_t member_index, Type holder);
  void check_protected_receiver(uint16_t member_index, Type receiver);
  bool declares_field(const MemberRef& field);
  bool expect_tag(uint16_t index, PoolTag tag);
  Type class_operand(const Instruction& instruction);
  void push(Type type);
  // `expected` may be kAnyReference.
  Type pop(Type expected);
  void set_local(uint32_t local, Type type);

  bool failed() const { return !result_.ok(); }
  // failures.cpp
  [[gnu::cold]] void fail(std::string_view problem, std::string_view reason = {});
  [[gnu::cold]] void fail_mismatch(std::string_view problem, Type found, Type expected);
  [[gnu::cold]] void fail_format(std::string_view problem);

  static constexpr uint32_t kNoBci = UINT32_MAX;
  // Also covers uninitialized objects. No slot has this type.
  static constexpr Type kAnyReference{Type::kNull, 1};

  const ClassFile& file_;
  TypeSystem& types_;
  VerifyResult result_;
  // Names and descriptors, sorted. Filled when first needed.
  std::vector<std::pair<std::string_view, std::string_view>> declared_fields_;

  const MethodInfo* method_ = nullptr;
  std::span<const uint8_t> code_;
  Type return_type_;
  DeclaredFrame entry_{};
  std::vector<Position> positions_;
  std::vector<Handler> handlers_;
  std::vector<DeclaredFrame> frames_;
  std::vector<DeclaredLocal> declared_locals_;
  std::vector<Type> declared_stacks_;

  // The current frame. Locals past the end of `locals_` are top.
  bool is_in_code_ = false;  // Before that there is none.
  uint32_t bci_ = 0;
  std::vector<Type> locals_;
  std::vector<Type> stack_;
  bool is_this_uninitialized_ = false;
  // Since the handlers were last checked.
  bool locals_changed_ = false;
};

}  // namespace hearth::verifier
