#include "optimizer/x64/code_generator.h"
#include "x64/cpu.h"

namespace hearth::x64 {

void CodeGenerator::emit_arithmetic(const Step& step) {
  const Node& node = *step.node;
  const bool is_floating = is_float(node.type);
  switch (node.op) {
    case Op::kDiv:
    case Op::kRem:
    case Op::kMulHigh: return is_floating ? emit_float_binary(step) : emit_division(step);
    case Op::kShl:
    case Op::kSar:
    case Op::kShr:
    case Op::kRotateLeft: return emit_shift(step);
    case Op::kConvert:
    case Op::kBitcast: return emit_conversion(step);
    case Op::kCompare: return emit_three_way_compare(step);
    case Op::kSelect: return emit_select(step);
    case Op::kMin:
    case Op::kMax: return is_floating ? emit_float_extreme(step) : emit_integer_binary(step);
    default:
      if (node.input_count == 2) return is_floating ? emit_float_binary(step) : emit_integer_binary(step);
      return is_floating ? emit_float_unary(step) : emit_integer_unary(step);
  }
}

void CodeGenerator::emit_integer_binary(const Step& step) {
  const Op op = step.node->op;
  const bool wide = is_wide(step.node->type);
  const Reg32e result = sized(gpr(step.result), wide);
  Place left = step.inputs[0];
  Place right = step.inputs[1];
  const auto constant = static_cast<int32_t>(right.value->value);
  if (right.reg == step.result && left.reg != step.result) {
    if (op == Op::kSub) {
      a_.neg(result);
      return a_.add(result, sized(gpr(left), wide));
    }
    std::swap(left, right);
  }
  if (op == Op::kAdd && left.reg != step.result && !right.in_slot()) {
    return a_.lea(result, ptr[right.in_register() ? gpr(left) + gpr(right) : gpr(left) + constant]);
  }
  if (op == Op::kMul && right.is_constant()) {
    if (constant == 3 || constant == 5 || constant == 9)
      return a_.lea(result, ptr[gpr(left) + gpr(left) * (constant - 1)]);
    return a_.imul(result, sized(gpr(left), wide), constant);
  }
  if (op == Op::kAnd && right.is_constant() && (constant == UINT8_MAX || constant == UINT16_MAX)) {
    return a_.movzx(low32(result), gpr(left).changeBit(constant == UINT8_MAX ? 8 : 16));
  }
  load(gpr(step.result), left);
  if (op == Op::kMin || op == Op::kMax) {
    a_.cmp(result, sized(gpr(right), wide));
    return a_.move_if(op == Op::kMin ? When::kGreater : When::kLess, result, sized(gpr(right), wide));
  }
  with_operand(right, [&](const auto& operand) {
    switch (op) {
      case Op::kAdd: return a_.add(result, operand);
      case Op::kSub: return a_.sub(result, operand);
      case Op::kAnd: return a_.and_(result, operand);
      case Op::kOr: return a_.or_(result, operand);
      case Op::kXor: return a_.xor_(result, operand);
      default:
        if constexpr (!std::is_integral_v<std::decay_t<decltype(operand)>>) a_.imul(result, operand);
    }
  });
}

void CodeGenerator::emit_division(const Step& step) {
  load(r10, step.inputs[1]);
  load(rax, step.inputs[0]);
  step.node->op == Op::kMulHigh ? a_.imul(r10) : a_.divide(r10, is_wide(step.node->type));
}

void CodeGenerator::emit_shift(const Step& step) {
  const Op op = step.node->op;
  const bool wide = is_wide(step.node->type);
  const Reg64 result = gpr(step.result);
  const Place& count = step.inputs[1];
  const auto shift = [&](const Reg64& reg, const auto& by) {
    switch (op) {
      case Op::kShl: return a_.shl(sized(reg, wide), by);
      case Op::kSar: return a_.sar(sized(reg, wide), by);
      case Op::kShr: return a_.shr(sized(reg, wide), by);
      default: return a_.rol(sized(reg, wide), by);
    }
  };
  if (count.is_constant()) {
    load(result, step.inputs[0]);
    return shift(result, static_cast<int>(count.value->value & (wide ? 63 : 31)));
  }
  if (!cpu().bmi || op == Op::kRotateLeft) {
    load(r10, step.inputs[0]);
    load(rcx, count);
    shift(r10, cl);
    return a_.mov(result, r10);
  }
  const Reg32e operands[] = {sized(result, wide), sized(gpr(step.inputs[0]), wide), sized(gpr(count), wide)};
  if (op == Op::kShl) return a_.shlx(operands[0], operands[1], operands[2]);
  op == Op::kSar ? a_.sarx(operands[0], operands[1], operands[2]) : a_.shrx(operands[0], operands[1], operands[2]);
}

void CodeGenerator::emit_integer_unary(const Step& step) {
  const Node& node = *step.node;
  const bool wide = is_wide(node.input(0)->type);
  const Reg32e result = sized(gpr(step.result), wide);
  const Reg32e input = sized(gpr(step.inputs[0]), wide);
  switch (node.op) {
    case Op::kBitCount: return a_.popcnt(result, input);
    case Op::kLeadingZeros: return a_.lzcnt(result, input);
    case Op::kTrailingZeros: return a_.tzcnt(result, input);
    case Op::kAbs:
      a_.mov(sized(r10, wide), input);
      load(gpr(step.result), step.inputs[0]);
      a_.neg(sized(r10, wide));
      return a_.move_if(When::kNoSign, result, sized(r10, wide));
    default: break;
  }
  load(gpr(step.result), step.inputs[0]);
  if (node.op == Op::kNarrow) return a_.narrow(node.memory_type, gpr(step.result));
  HEARTH_CHECK(node.op == Op::kNeg || node.op == Op::kReverseBytes);
  node.op == Op::kNeg ? a_.neg(result) : a_.bswap(result);
}

void CodeGenerator::emit_float_binary(const Step& step) {
  const Op op = step.node->op;
  const bool wide = is_wide(step.node->type);
  const Xmm result = xmm(step.result);
  const Place& left = step.inputs[0];
  Place right = step.inputs[1];
  if (op == Op::kRem) return a_.float_remainder(result, xmm(left), xmm(right), wide);
  if (cpu().avx_level > 0) {
    return with_float_operand(right, [&](const Operand& operand) {
      switch (op) {
        case Op::kAdd: return wide ? a_.vaddsd(result, xmm(left), operand) : a_.vaddss(result, xmm(left), operand);
        case Op::kSub: return wide ? a_.vsubsd(result, xmm(left), operand) : a_.vsubss(result, xmm(left), operand);
        case Op::kMul: return wide ? a_.vmulsd(result, xmm(left), operand) : a_.vmulss(result, xmm(left), operand);
        default: return wide ? a_.vdivsd(result, xmm(left), operand) : a_.vdivss(result, xmm(left), operand);
      }
    });
  }
  if (right.reg == step.result && left.reg != step.result) {
    a_.movaps(xmm15, result);
    right.reg = static_cast<int8_t>(kFirstFloatRegister + xmm15.getIdx());
  }
  load(result, left);
  with_float_operand(right, [&](const Operand& operand) {
    switch (op) {
      case Op::kAdd: return wide ? a_.addsd(result, operand) : a_.addss(result, operand);
      case Op::kSub: return wide ? a_.subsd(result, operand) : a_.subss(result, operand);
      case Op::kMul: return wide ? a_.mulsd(result, operand) : a_.mulss(result, operand);
      default: return wide ? a_.divsd(result, operand) : a_.divss(result, operand);
    }
  });
}

// The instructions differ from Java only for NaN and for zeros of both signs, which both compare as equal.
void CodeGenerator::emit_float_extreme(const Step& step) {
  const bool is_min = step.node->op == Op::kMin;
  const bool wide = is_wide(step.node->type);
  const Xmm result = xmm(step.result);
  const bool swaps = step.inputs[1].reg == step.result;
  const Xmm other = xmm(step.inputs[swaps ? 0 : 1]);
  const Label done = a_.new_label();
  load(result, step.inputs[swaps ? 1 : 0]);
  wide ? a_.ucomisd(result, other) : a_.ucomiss(result, other);
  a_.jump(When::kEqual, defer([=, this] {
            const Label unordered = a_.new_label();
            a_.jump(When::kParity, unordered);
            is_min ? a_.orps(result, other) : a_.andps(result, other);
            a_.jump(done);
            a_.bind(unordered);
            wide ? a_.addsd(result, other) : a_.addss(result, other);
            a_.jump(done);
          }));
  if (is_min) {
    wide ? a_.minsd(result, other) : a_.minss(result, other);
  } else {
    wide ? a_.maxsd(result, other) : a_.maxss(result, other);
  }
  a_.bind(done);
}

void CodeGenerator::emit_float_unary(const Step& step) {
  constexpr uint8_t kNoInexactException = 8;
  const Node& node = *step.node;
  const bool wide = is_wide(node.type);
  const Xmm result = xmm(step.result);
  if (node.op == Op::kFma) {
    a_.movaps(xmm15, xmm(step.inputs[2]));
    wide ? a_.vfmadd231sd(xmm15, xmm(step.inputs[0]), xmm(step.inputs[1]))
         : a_.vfmadd231ss(xmm15, xmm(step.inputs[0]), xmm(step.inputs[1]));
    return a_.movaps(result, xmm15);
  }
  load(result, step.inputs[0]);
  if (node.op == Op::kSqrt) return wide ? a_.sqrtsd(result, result) : a_.sqrtss(result, result);
  if (node.op == Op::kRound) return a_.roundsd(result, result, node.value | kNoInexactException);
  const uint64_t sign = uint64_t{1} << (wide ? 63 : 31);
  with_literal(node.op == Op::kNeg ? sign : sign - 1,
               [&](const Operand& mask) { a_.movsd(xmm15, static_cast<const Address&>(mask)); });
  node.op == Op::kNeg ? a_.xorps(result, xmm15) : a_.andps(result, xmm15);
}

void CodeGenerator::emit_conversion(const Step& step) {
  const Node& node = *step.node;
  const Place& input = step.inputs[0];
  const Type from = input.value->type;
  const bool to_wide = is_wide(node.type);
  if (node.op == Op::kBitcast) return move({&node, step.result}, input);
  if (!is_float(node.type)) {
    const Reg64 result = gpr(step.result);
    if (is_float(from)) return a_.convert_to_integer(result, to_wide, xmm(input), is_wide(from));
    return to_wide ? a_.movsxd(result, low32(gpr(input))) : a_.mov(low32(result), low32(gpr(input)));
  }
  const Xmm result = xmm(step.result);
  if (input.reg != step.result) a_.xorps(result, result);  // Or the instruction would wait for its old value.
  if (is_float(from)) return to_wide ? a_.cvtss2sd(result, xmm(input)) : a_.cvtsd2ss(result, xmm(input));
  to_wide ? a_.cvtsi2sd(result, sized(gpr(input), is_wide(from)))
          : a_.cvtsi2ss(result, sized(gpr(input), is_wide(from)));
}

}  // namespace hearth::x64
