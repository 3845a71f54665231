// The walk over a method, and the checks of control flow against stack map frames.
#include "classfile/verifier/method_verifier.h"

#include <fmt/core.h>

namespace hearth {

VerifyResult verify_class(const ClassFile& file, VerifierEnvironment& environment) {
  verifier::TypeSystem types(file, environment);
  verifier::MethodVerifier verifier(file, types);
  for (const MethodInfo& method : file.methods()) {
    if (!method.has_code()) continue;
    VerifyResult result = verifier.verify(method);
    if (types.environment_failed()) return {VerifyResult::Status::kEnvironmentException, {}};
    if (result.status == VerifyResult::Status::kVerifyError) result.message += verifier.describe_failed_method();
    if (!result.ok()) return result;
  }
  return {};
}

}  // namespace hearth

namespace hearth::verifier {

VerifyResult MethodVerifier::verify(const MethodInfo& method) {
  method_ = &method;
  code_ = file_.code(method);
  is_in_code_ = false;
  find_instructions();
  bci_ = 0;
  if (!failed()) read_handlers();
  if (!failed()) check_local_variable_table();
  if (failed()) return result_;
  entry_ = entry_frame();
  read_stack_map(entry_);
  if (!failed()) check_code(kNoBci);
  return result_;
}

void MethodVerifier::find_instructions() {
  positions_.assign(code_.size(), {});
  for (bci_ = 0; bci_ < code_.size(); bci_ = Instruction(code_.data(), bci_).next_bci()) {
    if (!Instruction::is_well_formed(code_, bci_)) return fail("Bad instruction");
    positions_[bci_].starts_instruction = true;
  }
}

void MethodVerifier::read_handlers() {
  handlers_.clear();
  for (const ExceptionHandler range : file_.exception_table(*method_)) {
    if (!is_instruction(range.start_bci) || !is_instruction(range.handler_bci) ||
        (range.end_bci != code_.size() && !is_instruction(range.end_bci))) {
      return fail_format("Illegal exception table entry: not on an instruction");
    }
    const Type caught =
        range.catch_type_index == 0 ? TypeSystem::kThrowable : types_.class_constant(range.catch_type_index);
    if (!types_.is_assignable(caught, TypeSystem::kThrowable)) {
      return fail_mismatch(
          fmt::format("Catch type is not a subclass of Throwable in exception handler {}", range.handler_bci), caught,
          TypeSystem::kThrowable);
    }
    positions_[range.start_bci].starts_handler_range = true;
    handlers_.push_back({range, caught});
  }
}

void MethodVerifier::check_local_variable_table() {
  for (const Attribute attribute : file_.code_attributes(*method_)) {
    if (file_.utf8(attribute.name_index) != "LocalVariableTable") continue;
    for (const LocalVariable row : PackedTable<LocalVariable>::counted(attribute.body.data())) {
      const uint32_t end = row.start_bci + row.length;
      if (!is_instruction(row.start_bci) || (end != code_.size() && !is_instruction(end))) {
        return fail_format("Illegal local variable table entry: not on an instruction");
      }
    }
  }
}

void MethodVerifier::check_code(uint32_t stop_bci) {
  is_in_code_ = true;
  adopt(entry_);
  bool falls_through = true;
  for (uint32_t next = 0; next < code_.size() && !failed();) {
    bci_ = next;
    if (const DeclaredFrame* frame = frame_at(bci_)) {
      if (falls_through) check_matches(*frame, "Instruction type does not match stack map");
      if (failed()) return;
      adopt(*frame);
    } else if (!falls_through) {
      return fail("Expecting a stack map frame");
    }
    if (bci_ == stop_bci) return;
    if (locals_changed_ || positions_[bci_].starts_handler_range) check_handlers();
    const Instruction instruction(code_.data(), bci_);
    check_instruction(instruction);
    if (has_flag(instruction.opcode(), kBranches | kSwitches)) {
      instruction.for_each_target([this](uint32_t target) { check_branch(target); });
    }
    falls_through = !has_flag(instruction.opcode(), kNoFallThrough);
    next = instruction.next_bci();
  }
  if (falls_through) fail("Control flow falls through code end");
}

void MethodVerifier::check_handlers() {
  locals_changed_ = false;
  for (const auto& [range, caught] : handlers_) {
    if (!range.covers(bci_)) continue;
    const DeclaredFrame* frame = frame_at(range.handler_bci);
    if (frame == nullptr) return fail(fmt::format("Expecting a stackmap frame at branch target {}", range.handler_bci));
    constexpr std::string_view kProblem = "Stack map does not match the one at exception handler";
    if (frame->stack_depth != 1) return fail(kProblem, "A handler's stack holds the exception alone.");
    const Type expected = declared_stacks_[frame->first_stack_slot];
    if (!types_.is_assignable(caught, expected)) return fail_mismatch(kProblem, caught, expected);
    if (!check_locals_match(*frame, kProblem)) return;
  }
}

void MethodVerifier::check_branch(uint32_t target) {
  const DeclaredFrame* frame = frame_at(target);
  if (frame == nullptr) {
    return fail(fmt::format("Expecting a stackmap frame at branch target {}", static_cast<int32_t>(target)));
  }
  check_matches(*frame, "Inconsistent stackmap frames at branch target");
}

bool MethodVerifier::check_locals_match(const DeclaredFrame& frame, std::string_view problem) {
  if (is_this_uninitialized_ && !frame.is_this_uninitialized) {
    fail(problem, "The frame has no uninitializedThis, but no constructor has been called on 'this'.");
  }
  for (uint32_t i = frame.last_local; i != 0 && !failed(); i = declared_locals_[i].previous) {
    const Type expected = declared_locals_[i].type;
    const uint32_t local = declared_locals_[i].end_slot - (expected.is_wide() ? 2 : 1);
    const Type found = local < locals_.size() ? locals_[local] : Type::kTop;
    if (!types_.is_assignable(found, expected)) fail_mismatch(problem, found, expected);
  }
  return !failed();
}

void MethodVerifier::check_matches(const DeclaredFrame& frame, std::string_view problem) {
  if (frame.stack_depth != stack_.size()) return fail(problem, "Current frame's stack size doesn't match stackmap.");
  if (!check_locals_match(frame, problem)) return;
  for (uint32_t i = 0; i < frame.stack_depth; ++i) {
    const Type expected = declared_stacks_[frame.first_stack_slot + i];
    if (!types_.is_assignable(stack_[i], expected)) return fail_mismatch(problem, stack_[i], expected);
  }
}

void MethodVerifier::adopt(const DeclaredFrame& frame) {
  locals_.resize(declared_locals_[frame.last_local].end_slot);
  for (uint32_t i = frame.last_local; i != 0; i = declared_locals_[i].previous) {
    const DeclaredLocal& local = declared_locals_[i];
    uint32_t slot = local.end_slot - 1;
    if (local.type.is_wide()) locals_[slot--] = Type::kSecondHalf;
    locals_[slot] = local.type;
  }
  const auto stack = declared_stacks_.begin() + frame.first_stack_slot;
  stack_.assign(stack, stack + frame.stack_depth);
  is_this_uninitialized_ = frame.is_this_uninitialized;
  locals_changed_ = true;
}

const MethodVerifier::DeclaredFrame* MethodVerifier::frame_at(uint32_t bci) const {
  if (bci >= code_.size() || positions_[bci].frame_number == 0) return nullptr;
  return &frames_[positions_[bci].frame_number - 1];
}

}  // namespace hearth::verifier
