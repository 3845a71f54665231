#include "optimizer/builder/ignored_exceptions.h"

#include "model/known.h"
#include "optimizer/builder/builder.h"
#include "runtime/debugging.h"

namespace hearth::opt {
namespace {

// Null for a guard that speculates, or that belongs to an intrinsic.
const Class* exception_of(Bytecode op, const Test& test, Trap trap) {
  if (op == Bytecode::k_instanceof || (has_flag(op, kInvokes) && trap != Trap::kNullCheck)) return nullptr;
  if (op == Bytecode::k_checkcast) return trap == Trap::kException ? known(Known::kClassCastException) : nullptr;
  if (trap != Trap::kException) return trap == Trap::kNullCheck ? known(Known::kNullPointerException) : nullptr;
  switch (test.condition) {
    case Condition::kNotEqual: return known(Known::kArithmeticException);
    case Condition::kBelow: return known(Known::kArrayIndexOutOfBoundsException);
    case Condition::kInstanceOrNull: return known(Known::kArrayStoreException);
    default: return nullptr;
  }
}

}  // namespace

std::optional<uint32_t> handler_that_ignores(VmView& vm, const Scope& scope, const Test& test, Trap trap) {
  const uint32_t bci = scope.at.bci();
  if (is_debuggable || scope.shape.handlers().empty() ||
      VmView::trap_count(scope.method, bci, Trap::kException) < kFrequentExceptions)
    return std::nullopt;
  const Class* thrown = exception_of(scope.at.opcode(), test, trap);
  for (const MethodShape::Handler& handler : scope.shape.handlers()) {
    if (!handler.covers(bci)) continue;
    const Class* caught =
        handler.catch_type_index != 0 ? vm.linked_class(scope.method, handler.catch_type_index) : nullptr;
    if (thrown == nullptr || caught == nullptr) break;
    if (!thrown->is_subtype_of(*caught)) continue;
    const Instruction first(scope.method.code, handler.handler_bci);
    const bool ignores =
        first.opcode() == Bytecode::k_pop ||
        (has_flag(first.opcode(), kStoresLocal) && !scope.live_before(first.next_bci()).contains(first.local_index()));
    return handler.has_run && ignores ? std::optional<uint32_t>(handler.handler_bci) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace hearth::opt
