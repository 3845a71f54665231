#include <bit>

#include "baseline/x64/emitters.h"

namespace hearth::x64 {
namespace {

// As the immediate operand of an instruction of that width.
std::optional<int32_t> immediate_of(const Value& value, bool is_wide) {
  if (!value.is_constant() || (is_wide && !fits_int32(static_cast<int64_t>(value.bits)))) return std::nullopt;
  return static_cast<int32_t>(value.bits);
}

// ucomis leaves the flags of an unsigned comparison, and "below" for NaN.
When unsigned_form(When condition, bool swapped) {
  switch (condition) {
    case When::kLess: return swapped ? When::kAbove : When::kBelow;
    case When::kLessOrEqual: return swapped ? When::kAboveOrEqual : When::kBelowOrEqual;
    case When::kGreater: return swapped ? When::kBelow : When::kAbove;
    default: return swapped ? When::kBelowOrEqual : When::kAboveOrEqual;
  }
}

}  // namespace

template <class Emit>
void Emitters::with_operand(const Value& value, bool is_wide, Emit emit) {
  if (const std::optional<int32_t> constant = immediate_of(value, is_wide))
    return emit(static_cast<uint32_t>(*constant));
  if (value.kind == Value::Kind::kSlot) return emit(sized_memory(is_wide)[value.address()]);
  emit(sized(stack_.to_gpr(value), is_wide));
}

template <class Emit>
void Emitters::integer_operation(bool is_wide, Emit emit) {
  const Value right = stack_.pop(is_wide);
  const Reg64 left = stack_.pop_gpr(is_wide);
  with_operand(right, is_wide, [&](const auto& operand) { emit(sized(left, is_wide), operand); });
  stack_.push(left, is_wide);
}

bool Emitters::emit_arithmetic(Bytecode op) {
  using enum Bytecode;
  const BytecodeInfo& info = bytecode_info(op);
  const BasicType type = basic_type_of(info.effect[0]);
  const bool wide = is_wide(type);
  switch (op) {
    case k_iadd:
    case k_ladd: integer_operation(wide, [&](const auto& x, const auto& y) { a_.add(x, y); }); break;
    case k_isub:
    case k_lsub: integer_operation(wide, [&](const auto& x, const auto& y) { a_.sub(x, y); }); break;
    case k_iand:
    case k_land: integer_operation(wide, [&](const auto& x, const auto& y) { a_.and_(x, y); }); break;
    case k_ior:
    case k_lor: integer_operation(wide, [&](const auto& x, const auto& y) { a_.or_(x, y); }); break;
    case k_ixor:
    case k_lxor: integer_operation(wide, [&](const auto& x, const auto& y) { a_.xor_(x, y); }); break;
    case k_imul:
    case k_lmul: multiply(wide); break;
    case k_idiv:
    case k_ldiv: divide(wide, false); break;
    case k_irem:
    case k_lrem: divide(wide, true); break;
    case k_ishl ... k_lushr: shift(op, wide); break;
    case k_fadd:
    case k_dadd:
    case k_fsub:
    case k_dsub:
    case k_fmul:
    case k_dmul:
    case k_fdiv:
    case k_ddiv: float_operation(op, wide); break;
    case k_frem:
    case k_drem: float_remainder(wide); break;
    case k_ineg ... k_dneg: negate_value(type); break;
    case k_i2l ... k_d2f: convert(type, basic_type_of(info.pushed()[0])); break;
    case k_i2b: convert(type, BasicType::kByte); break;
    case k_i2c: convert(type, BasicType::kChar); break;
    case k_i2s: convert(type, BasicType::kShort); break;
    case k_lcmp: compare_longs(); break;
    case k_fcmpl ... k_dcmpg: compare_floats(wide, op == k_fcmpg || op == k_dcmpg); break;
    default: return false;
  }
  return true;
}

void Emitters::compare(const Value& left, const Value& right, bool is_wide) {
  const std::optional<int32_t> constant = immediate_of(right, is_wide);
  if (constant && left.kind == Value::Kind::kSlot) return a_.cmp(sized_memory(is_wide)[left.address()], *constant);
  const Reg32e reg = sized(stack_.to_gpr(left), is_wide);
  if (constant == 0) return a_.on_registers(Assembler::kTest, reg.getIdx(), reg.getIdx(), is_wide);
  with_operand(right, is_wide, [&](const auto& operand) { a_.cmp(reg, operand); });
}

void Emitters::multiply(bool is_wide) {
  integer_operation(is_wide, [&](const auto& x, const auto& y) {
    if constexpr (std::is_integral_v<std::decay_t<decltype(y)>>) {
      a_.imul(x, x, static_cast<int32_t>(y));
    } else {
      a_.imul(x, y);
    }
  });
}

void Emitters::divide(bool is_wide, bool wants_remainder) {
  stack_.claim(rax);
  stack_.claim(rdx);
  const Value divisor = stack_.pop(is_wide);
  stack_.load(rax, stack_.pop(is_wide));
  const Reg32e reg = sized(stack_.to_gpr(divisor), is_wide);
  if (immediate_of(divisor, is_wide).value_or(0) > 0) {
    is_wide ? a_.cqo() : a_.cdq();
    a_.idiv(reg);
  } else {
    a_.test(reg, reg);
    a_.jump(When::kEqual, throw_path(Stub::kThrowDivisionByZero));
    a_.divide(reg.cvt64(), is_wide);
  }
  stack_.push(wants_remainder ? rdx : rax, is_wide);
}

void Emitters::shift(Bytecode op, bool is_wide) {
  if (stack_.depth() == 0 || !stack_.peek(0).is_constant()) stack_.claim(rcx);
  const Value count = stack_.pop();
  const Reg64 value = stack_.pop_gpr(is_wide);
  const auto emit_shift = [&](const auto& by) {
    if (op == Bytecode::k_ishl || op == Bytecode::k_lshl) return a_.shl(sized(value, is_wide), by);
    if (op == Bytecode::k_ishr || op == Bytecode::k_lshr) return a_.sar(sized(value, is_wide), by);
    a_.shr(sized(value, is_wide), by);
  };
  if (count.is_constant()) {
    emit_shift(static_cast<int>(count.bits & (is_wide ? 63 : 31)));
  } else {
    stack_.load(rcx, count);
    emit_shift(cl);
  }
  stack_.push(value, is_wide);
}

void Emitters::float_operation(Bytecode op, bool is_wide) {
  using enum Bytecode;
  const Xmm right = stack_.pop_xmm(is_wide);
  const Xmm left = stack_.pop_xmm(is_wide);
  switch (op) {
    case k_fadd: a_.addss(left, right); break;
    case k_dadd: a_.addsd(left, right); break;
    case k_fsub: a_.subss(left, right); break;
    case k_dsub: a_.subsd(left, right); break;
    case k_fmul: a_.mulss(left, right); break;
    case k_dmul: a_.mulsd(left, right); break;
    case k_fdiv: a_.divss(left, right); break;
    default: a_.divsd(left, right); break;
  }
  stack_.push(Value::of(left, is_wide), is_wide);
}

void Emitters::float_remainder(bool is_wide) {
  const Xmm right = stack_.pop_xmm(is_wide);
  const Xmm left = stack_.pop_xmm(is_wide);
  a_.float_remainder(left, left, right, is_wide);
  stack_.push(Value::of(left, is_wide), is_wide);
}

void Emitters::negate_value(BasicType type) {
  const bool wide = is_wide(type);
  const Reg64 value = stack_.pop_gpr(wide);
  if (type == BasicType::kInt || type == BasicType::kLong) {
    a_.neg(sized(value, wide));
  } else {
    a_.btc(sized(value, wide), wide ? 63 : 31);
  }
  stack_.push(value, wide);
}

void Emitters::convert(BasicType from, BasicType to) {
  const auto is_float = [](BasicType type) { return type == BasicType::kFloat || type == BasicType::kDouble; };
  const bool from_wide = is_wide(from);
  const bool to_wide = is_wide(to);
  if (is_float(from)) {
    const Xmm source = stack_.pop_xmm(from_wide);
    if (is_float(to)) {
      to_wide ? a_.cvtss2sd(source, source) : a_.cvtsd2ss(source, source);
      return stack_.push(Value::of(source, to_wide), to_wide);
    }
    const Reg64 result = stack_.new_gpr();
    a_.convert_to_integer(result, to_wide, source, from_wide);
    return stack_.push(result, to_wide);
  }
  const Reg64 source = stack_.pop_gpr(from_wide);
  if (is_float(to)) {
    const Xmm result = stack_.new_xmm();
    a_.xorps(result, result);
    to_wide ? a_.cvtsi2sd(result, sized(source, from_wide)) : a_.cvtsi2ss(result, sized(source, from_wide));
    return stack_.push(Value::of(result, to_wide), to_wide);
  }
  if (to_wide) a_.movsxd(source, low32(source));
  if (from_wide) a_.mov(low32(source), low32(source));
  a_.narrow(to, source);
  stack_.push(source, to_wide);
}

void Emitters::compare_longs() {
  const Value right = stack_.pop(true);
  const Value left = stack_.pop(true);
  if (const std::optional<When> condition = following_branch()) {
    stack_.sync();
    compare(left, right, true);
    return branch(*condition);
  }
  const Reg64 result = stack_.new_gpr();
  compare(left, right, true);
  a_.set_if(When::kGreater, result);
  a_.set_if(When::kLess, r10);
  a_.sub(result.cvt8(), r10b);
  a_.narrow(BasicType::kByte, result);
  stack_.push(result);
}

void Emitters::compare_floats(bool is_wide, bool nan_is_greater) {
  const Xmm right = stack_.pop_xmm(is_wide);
  const Xmm left = stack_.pop_xmm(is_wide);
  const auto emit_comparison = [&] {
    const Xmm& first = nan_is_greater ? right : left;
    const Xmm& second = nan_is_greater ? left : right;
    is_wide ? a_.ucomisd(first, second) : a_.ucomiss(first, second);
  };
  const std::optional<When> condition = following_branch();
  if (condition && condition != When::kEqual && condition != When::kNotEqual) {
    stack_.sync();
    emit_comparison();
    return branch(unsigned_form(*condition, nan_is_greater));
  }
  const Reg64 result = stack_.new_gpr();
  a_.xor_(low32(result), low32(result));
  emit_comparison();
  a_.set_if(When::kAbove, result);
  a_.sbb(low32(result), 0);
  if (nan_is_greater) a_.neg(low32(result));
  stack_.push(result);
}

}  // namespace hearth::x64
