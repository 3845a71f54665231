// The parser, the verifier, and the analyses that trust verified code.
#include "base/check.h"
#include "classfile/instruction.h"
#include "classfile/local_types.h"
#include "classfile/null_message.h"
#include "classfile/slot_maps.h"
#include "classfile/verifier.h"
#include "parsers/fuzzer.h"

namespace hearth {
namespace {

// Its messages and tables cost a pass over the method for each instruction.
constexpr uint32_t kInstructionsToExplain = 40;

struct LenientHierarchy final : VerifierEnvironment {
  Answer is_interface(std::string_view name) override { return name.size() % 2 == 0 ? Answer::kYes : Answer::kNo; }
  Answer is_subclass(std::string_view /*name*/, std::string_view /*ancestor*/) override { return Answer::kYes; }
  Answer is_protected_access(std::string_view /*holder*/, std::string_view name,
                             std::string_view /*descriptor*/) override {
    return name == "clone" ? Answer::kYes : Answer::kNo;
  }
};

void analyze(const ClassFile& file, const MethodInfo& method) {
  const std::span<const uint8_t> code = file.code(method);
  const SlotMaps maps(file, method);
  const LocalTypes types(file, method);
  Instruction at(code.data(), 0);
  for (uint32_t count = 0; count < kInstructionsToExplain && at.bci() < code.size(); ++count) {
    HEARTH_CHECK(maps.at(at.bci()).stack_depth() <= method.max_stack);
    null_pointer_message(file, method, at.bci());
    at = Instruction(code.data(), at.next_bci());
  }
}

}  // namespace

void check_input(std::string_view input) {
  const std::span bytes(reinterpret_cast<const uint8_t*>(input.data()), input.size());
  const ParseResult parsed = parse_class_file(bytes, {.honour_vm_annotations = input.size() % 2 == 0});
  if (parsed.error) return;
  const ClassFile file(bytes.data(), parsed.index.data());
  LenientHierarchy hierarchy;
  if (file.major_version() < kTypeCheckingMajorVersion || !verify_class(file, hierarchy).ok()) return;
  for (const MethodInfo& method : file.methods()) {
    if (!file.code(method).empty()) analyze(file, method);
  }
}

}  // namespace hearth
