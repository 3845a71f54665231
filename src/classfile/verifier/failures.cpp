// The messages of failed verification, laid out as authors of bytecode generators know them.
#include <fmt/format.h>

#include "classfile/descriptor.h"
#include "classfile/verifier/method_verifier.h"

namespace hearth::verifier {

void MethodVerifier::fail(std::string_view problem, std::string_view reason) {
  if (failed()) return;
  const uint8_t opcode = code_[bci_];
  result_.status = VerifyResult::Status::kVerifyError;
  result_.message = fmt::format("{}\nException Details:\n  Location:\n    {}.{}{} @{}: {}\n", problem, file_.name(),
                                file_.name(*method_), file_.descriptor(*method_), bci_,
                                opcode < kBytecodeCount ? bytecode_name(static_cast<Bytecode>(opcode)) : "<illegal>");
  if (!reason.empty()) result_.message += fmt::format("  Reason:\n    {}\n", reason);
}

void MethodVerifier::fail_mismatch(std::string_view problem, Type found, Type expected) {
  if (failed()) return;
  fail(problem, fmt::format("Type {} is not assignable to {}", types_.describe(found),
                            expected == kAnyReference ? "reference type" : types_.describe(expected)));
}

void MethodVerifier::fail_format(std::string_view problem) {
  if (failed()) return;
  result_ = {VerifyResult::Status::kClassFormatError,
             fmt::format("{} in method {}.{}{}", problem, external_name(file_.name()), file_.name(*method_),
                         file_.descriptor(*method_))};
}

std::string MethodVerifier::describe_failed_method() {
  std::string text;
  if (is_in_code_) {
    // The failed instruction has popped its operands, so walk up to it again.
    result_ = {};
    check_code(bci_);
    const auto list = [&](const std::vector<Type>& slots) {
      std::string names;
      for (const Type type : slots) names += (names.empty() ? " " : ", ") + types_.describe(type);
      return fmt::format("{{{} }}", names);
    };
    text += fmt::format("  Current Frame:\n    bci: @{}\n    flags: {{ {}}}\n    locals: {}\n    stack: {}\n", bci_,
                        is_this_uninitialized_ ? "flagThisUninit " : "", list(locals_), list(stack_));
  }
  if (!file_.exception_table(*method_).empty()) text += "  Exception Handler Table:\n";
  for (const ExceptionHandler range : file_.exception_table(*method_))
    text += fmt::format("    bci [{}, {}] => handler: {}\n", range.start_bci, range.end_bci, range.handler_bci);
  return text + describe_stack_map();
}

}  // namespace hearth::verifier
