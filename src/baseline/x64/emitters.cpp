// Constants, locals, the operand stack and control.

#include "baseline/x64/emitters.h"

#include <bit>

namespace hearth::x64 {
namespace {

// In the order of ifeq..ifle, of if_icmpeq..if_icmple, and of if_acmpeq and if_acmpne.
constexpr When kBranchConditions[] = {When::kEqual,          When::kNotEqual, When::kLess,
                                      When::kGreaterOrEqual, When::kGreater,  When::kLessOrEqual};

BasicType type_of(char letter) { return letter == 'A' ? BasicType::kReference : basic_type_of(letter); }

}  // namespace

When condition_of(Bytecode op) {
  if (op == Bytecode::k_ifnull || op == Bytecode::k_ifnonnull)
    return kBranchConditions[raw(op) - raw(Bytecode::k_ifnull)];
  return kBranchConditions[(raw(op) - raw(Bytecode::k_ifeq)) % std::size(kBranchConditions)];
}

void Emitters::emit(Bytecode op) {
  using enum Bytecode;
  const BytecodeInfo& info = bytecode_info(op);
  if (has_flag(op, kShuffles)) return shuffle(op);
  if (has_flag(op, kReturns)) return return_value(op == k_return ? BasicType::kVoid : type_of(info.effect[0]));
  if (has_flag(op, kLoadsLocal)) return load_local(info.pushed_slots == 2);
  if (has_flag(op, kStoresLocal)) return store_local(info.popped_slots == 2);
  switch (op) {
    case k_nop: return;
    case k_aconst_null: return stack_.push(Value::constant(0));
    case k_iconst_m1 ... k_iconst_5: return stack_.push(Value::of_int(raw(op) - raw(k_iconst_0)));
    case k_lconst_0:
    case k_lconst_1: return stack_.push(Value::constant(raw(op) - raw(k_lconst_0)), true);
    case k_fconst_0 ... k_fconst_2:
      return stack_.push(Value::constant(to_slot(static_cast<float>(raw(op) - raw(k_fconst_0)))));
    case k_dconst_0:
    case k_dconst_1: return stack_.push(Value::constant(to_slot(static_cast<double>(raw(op) - raw(k_dconst_0)))), true);
    case k_bipush:
    case k_sipush: return stack_.push(immediate());
    case k_ldc:
    case k_ldc_w: return load_constant(false);
    case k_ldc2_w: return load_constant(true);
    case k_iinc: return increment_local();
    case k_ifeq ... k_ifle:
    case k_ifnull:
    case k_ifnonnull: return compare_and_branch(condition_of(op), true);
    case k_if_icmpeq ... k_if_acmpne: return compare_and_branch(condition_of(op), false);
    case k_goto:
    case k_goto_w: stack_.sync(); return branch(When::kAlways);
    case k_jsr:
    case k_jsr_w: return jump_to_subroutine();
    case k_ret:
    case k_tableswitch:
    case k_lookupswitch: {
      if (op == k_ret) load_local(false);
      const Reg64 key = stack_.pop_gpr();
      stack_.sync();
      return op == k_ret ? return_from_subroutine(key) : select_case(key);
    }
    case k_athrow: stack_.load(r10, stack_.pop()); return call_stub(Stub::kThrow);
    case k_invokestatic: return invoke_direct(PoolEntry::kInvokeStatic);
    case k_invokespecial: return invoke_direct(PoolEntry::kInvokeSpecial);
    case k_invokevirtual:
    case k_invokeinterface: return invoke_dispatched();
    case k_invokedynamic: return invoke_dynamic();
    default: HEARTH_CHECK(emit_object_access(op) || emit_arithmetic(op));
  }
}

RegExp Emitters::local_address(const Value& index, bool is_wide) {
  const int32_t second_slot = is_wide ? 1 : 0;
  if (index.is_constant()) return rbp + baseline_frame::slot_offset(static_cast<int32_t>(index.bits) + second_slot);
  a_.neg(index.gpr());
  return rbp + index.gpr() * 8 + baseline_frame::slot_offset(second_slot);
}

void Emitters::load_local(bool is_wide) {
  const Value index = local_index();
  if (index.is_constant())
    return stack_.push(Value::slot(static_cast<int32_t>(index.bits) + (is_wide ? 1 : 0), is_wide), is_wide);
  a_.mov(sized(index.gpr(), is_wide), ptr[local_address(index, is_wide)]);
  stack_.push(index, is_wide);
}

void Emitters::store_local(bool is_wide) {
  const Value value = stack_.pop(is_wide);
  const Value index = local_index();
  if (!index.is_constant()) return stack_.store(local_address(index, is_wide), value, is_wide);
  const int32_t slot = static_cast<int32_t>(index.bits) + (is_wide ? 1 : 0);
  stack_.detach_from_slot(slot);
  stack_.store(slot, value, is_wide);
}

void Emitters::increment_local() {
  const Value index = local_index();
  const Value amount = immediate();
  if (index.is_constant()) stack_.detach_from_slot(static_cast<int32_t>(index.bits));
  const Address local = dword[local_address(index, false)];
  amount.is_constant() ? a_.add(local, static_cast<uint32_t>(amount.bits)) : a_.add(local, low32(amount.gpr()));
}

// The bytecode table spells a shuffle with a letter for each slot.
void Emitters::shuffle(Bytecode op) {
  const BytecodeInfo& info = bytecode_info(op);
  const std::string_view pushed = info.pushed();
  if (pushed.empty()) return stack_.drop(info.popped_slots);
  // A value may go on referring to its stack slot only if it returns there.
  const bool keeps_places = pushed.starts_with(info.popped());
  Value values[4];
  for (int index = info.popped_slots - 1; index >= 0; --index) {
    values[index] = stack_.pop();
    if (!keeps_places && values[index].kind == Value::Kind::kSlot)
      values[index] = Value::of(stack_.to_gpr(values[index]));
  }
  Value results[6];
  for (size_t position = 0; position < pushed.size(); ++position) {
    const Value& value = values[pushed[position] - 'a'];
    results[position] = pushed.find(pushed[position]) == position ? value : stack_.copy_of(value);
  }
  for (size_t position = 0; position < pushed.size(); ++position) stack_.push(results[position]);
}

void Emitters::load_constant(bool is_wide) {
  if (const std::optional<Value> constant = known_constant()) return stack_.push(*constant, is_wide);
  link(kAnyLink);
  const Reg64 result = stack_.new_gpr();
  is_wide ? a_.mov(result, qword[r11]) : a_.mov(low32(result), r11d);
  stack_.push(result, is_wide);
}

void Emitters::compare_and_branch(When condition, bool with_zero) {
  const Value right = with_zero ? Value::constant(0) : stack_.pop();
  const Value left = stack_.pop();
  stack_.sync();
  compare(left, right, false);
  branch(condition);
}

void Emitters::return_value(BasicType type) {
  if (type != BasicType::kVoid) stack_.load(rax, stack_.pop());
  prepare_return(type == BasicType::kInt);
  a_.leave();
  a_.ret();
}

}  // namespace hearth::x64
