// What each node's code in code_generator.h needs from the allocator.

#include "optimizer/x64/target.h"

#include "base/options.h"
#include "optimizer/x64/vector_program.h"
#include "x64/cpu.h"
#include "x64/registers.h"

namespace hearth::opt {
namespace {

using namespace x64;  // NOLINT(google-build-using-namespace)

template <class... Registers>
constexpr RegisterSet set_of(const Registers&... registers) {
  return (... | (RegisterSet{1} << registers.getIdx()));
}
constexpr int8_t number_of(const Reg64& reg) { return static_cast<int8_t>(reg.getIdx()); }

constexpr RegisterSet kFloats = 0x7FFFU << kFirstFloatRegister;
constexpr RegisterSet kPreservedByCpp = set_of(rbx, r12, r13, r14);
constexpr RegisterSet kAllocatable = set_of(rax, rcx, rdx, rsi, rdi, r8, r9) | kPreservedByCpp | kFloats;
constexpr RegisterSet kFewest = set_of(rax, rcx, rdx, rbx, rsi, rdi, r8, r9) | 0xFU << kFirstFloatRegister;
constexpr uint32_t kAll = UINT32_MAX;

constexpr uint32_t input(int index) { return 1U << index; }

bool is_immediate(const Node* node) {
  if (node->op != Op::kConstant) return node->op == Op::kClassConstant || node->op == Op::kMirrorConstant;
  return !is_float(node->type) && fits_int32(node->integer());
}

uint32_t if_immediate(const Node& node, int index) { return is_immediate(node.input(index)) ? input(index) : 0; }

// A static field's mirror is part of the address.
uint32_t if_mirror(const Node& node) { return node.input(0)->op == Op::kMirrorConstant ? input(0) : 0; }

uint32_t if_small_index(const Node& node) {
  const Node* index = node.input(1);
  return index->is_constant() && index->integer() >= 0 && index->integer() <= UINT16_MAX ? input(1) : 0;
}

uint32_t if_storable(const Node& node) {
  const int last = static_cast<int>(node.input_count) - 1;
  const Node* value = node.input(last);
  return value->is_constant() && fits_int32(is_wide(value->type) ? value->value : 0) ? input(last) : 0;
}

Needs needs_of_test(const Node& node) {
  if (node.is(Node::kLoadsLeft))
    return {.constant_inputs = if_mirror(node) | (node.input(1)->is_constant() ? if_immediate(node, 1) : 0)};
  if (node.condition >= Condition::kExactClass) return {.constant_inputs = if_immediate(node, 1)};
  if (is_float(node.input(0)->type)) return {};
  const uint32_t immediate = if_immediate(node, 1);
  return {.constant_inputs = immediate, .slot_inputs = immediate != 0 ? input(0) : input(1)};
}

Needs needs_of_select(const Node& node) {
  Needs needs = needs_of_test(node);
  if (is_float(node.type)) return needs;
  if (node.input(2)->is_constant()) needs.constant_inputs |= input(2);
  if (node.input(3)->is_constant()) needs.constant_inputs |= input(3);
  return needs;
}

Needs needs_of_arithmetic(const Node& node) {
  const bool is_integral = is_integer(node.type);
  switch (node.op) {
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor: return {.constant_inputs = is_integral ? if_immediate(node, 1) : input(1), .slot_inputs = input(1)};
    case Op::kDiv:
    case Op::kRem:
      if (!is_integral)
        return node.op == Op::kDiv ? Needs{.constant_inputs = input(1), .slot_inputs = input(1)} : Needs{};
      [[fallthrough]];
    case Op::kMulHigh:
      return {.constant_inputs = kAll,
              .slot_inputs = kAll,
              .clobbers = set_of(rax, rdx),
              .fixed_result = number_of(node.op == Op::kDiv ? rax : rdx)};
    case Op::kShl:
    case Op::kSar:
    case Op::kShr:
    case Op::kRotateLeft:
      if (node.input(1)->is_constant()) return {.constant_inputs = input(1)};
      return {.clobbers = cpu().bmi && node.op != Op::kRotateLeft ? 0 : set_of(rcx)};
    case Op::kSelect: return needs_of_select(node);
    default: return {};
  }
}

Needs needs_of(const Node& node) {
  const int8_t result = is_float(node.type) ? kNoRegister : number_of(rax);
  switch (node.op) {
    case Op::kParameter:
      return {.fixed_result = node.value < kRegisterArguments && !is_float(node.type)
                                  ? number_of(kArgumentRegisters[node.value])
                                  : kNoRegister};
    case Op::kInvokeResult: return {.fixed_result = result};
    case Op::kGuard:
    case Op::kBranch: return needs_of_test(node);
    case Op::kLoadField: return {.constant_inputs = if_mirror(node)};
    case Op::kStoreField: return {.constant_inputs = if_mirror(node) | if_storable(node)};
    case Op::kLoadElement:
    case Op::kElementAddress: return {.constant_inputs = if_small_index(node)};
    case Op::kStoreElement: return {.constant_inputs = if_small_index(node) | if_storable(node)};
    case Op::kLoadUnsafe:
    case Op::kStoreUnsafe:
    case Op::kExchange:
    case Op::kFetchAdd:
    case Op::kCompareExchange: {
      const uint32_t address = (node.input(0)->is_constant() ? input(0) : 0) | if_immediate(node, 1);
      if (node.op != Op::kCompareExchange) return {.constant_inputs = address};
      return {.constant_inputs = address | input(2),
              .slot_inputs = input(2),
              .clobbers = set_of(rax),
              .fixed_result = result};
    }
    case Op::kBox:
    case Op::kNewInstance: return {.early_result = true};
    case Op::kNewArray: return {.constant_inputs = if_immediate(node, 0), .early_result = true};
    case Op::kNewMultiArray: return {.early_result = true};
    case Op::kLock: return {.constant_inputs = kAll, .slot_inputs = kAll, .clobbers = set_of(rax)};
    case Op::kUnlock: return {.constant_inputs = kAll, .slot_inputs = kAll, .clobbers = set_of(rcx)};
    case Op::kCall:
    case Op::kInvoke:
    case Op::kCallKernel:
      return {.constant_inputs = kAll,
              .slot_inputs = kAll,
              .clobbers = node.op == Op::kCallKernel ? kAllocatable & ~kPreservedByCpp : kAllocatable,
              .fixed_result = node.type != Type::kVoid ? result : kNoRegister};
    case Op::kVectorLoop:
      return {.constant_inputs = kAll,
              .slot_inputs = kAll,
              .clobbers = kFloats | general_registers_of(*static_cast<const VectorProgram*>(node.subject)),
              .fixed_result = result};
    case Op::kKeepAlive:
    case Op::kReturn:
    case Op::kThrow: return {.constant_inputs = kAll, .slot_inputs = kAll};
    default: return needs_of_arithmetic(node);
  }
}

int8_t preferred_register(const Node& user, size_t index) {
  if (user.op == Op::kReturn) return number_of(rax);
  const bool is_java_call = user.op == Op::kCall || user.op == Op::kInvoke;
  return is_java_call && index < kRegisterArguments ? number_of(kArgumentRegisters[index]) : kNoRegister;
}

}  // namespace

const Target& x64_target() {
  static const Target target{stress(Stress::kStarveRegisters) ? kFewest : kAllocatable, needs_of, preferred_register};
  return target;
}

}  // namespace hearth::opt
