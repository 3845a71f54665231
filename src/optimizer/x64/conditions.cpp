// Every test ends with the flags set, and names the condition under which it holds.

#include "optimizer/x64/code_generator.h"
#include "x64/cpu.h"

namespace hearth::x64 {
namespace {

// In the order of Condition.
constexpr When kIntegerConditions[] = {When::kEqual,   When::kNotEqual,     When::kLess,  When::kGreaterOrEqual,
                                       When::kGreater, When::kLessOrEqual,  When::kBelow, When::kAboveOrEqual,
                                       When::kAbove,   When::kBelowOrEqual, When::kEqual, When::kNotEqual};

}  // namespace

When CodeGenerator::emit_test(const Step& step) {
  const Node& node = *step.node;
  if (node.condition < Condition::kExactClass)
    return is_float(node.input(0)->type) ? compare_floats(step) : compare_integers(step);
  test_class(step);
  return (raw(node.condition) & 1) == 0 ? When::kEqual : When::kNotEqual;
}

When CodeGenerator::compare_integers(const Step& step) {
  const Node& node = *step.node;
  const Place& left = step.inputs[0];
  const Place& right = step.inputs[1];
  const bool wide = is_wide(right.value->type);
  const bool tests_bits = node.condition >= Condition::kNoCommonBits;
  if (node.is(Node::kLoadsLeft)) {
    expect_null(step);
    const Address field = (size_of(node.memory_type) == 1 ? byte : sized_memory(wide))[field_address(left, node.value)];
    right.in_register() ? a_.cmp(field, sized(gpr(right), wide)) : a_.cmp(field, immediate(right.value));
  } else if (left.in_slot()) {
    const Address slot = sized_memory(wide)[address_of_slot(left.value)];
    tests_bits ? a_.test(slot, immediate(right.value)) : a_.cmp(slot, immediate(right.value));
  } else if (const Reg32e reg = sized(gpr(left), wide); tests_bits) {
    with_operand(right, [&](const auto& operand) {
      if constexpr (std::is_integral_v<std::decay_t<decltype(operand)>>) {
        a_.test(reg, operand);
      } else {
        a_.test(operand, reg);
      }
    });
  } else if (right.value->is_constant() && right.value->value == 0) {
    a_.test(reg, reg);
  } else {
    with_operand(right, [&](const auto& operand) { a_.cmp(reg, operand); });
  }
  return kIntegerConditions[raw(node.condition)];
}

// ucomis says "below" when unordered, so the operands go the way round that gives that the wanted answer.
When CodeGenerator::compare_floats(const Step& step) {
  const Condition condition = step.node->condition;
  const bool swaps = condition == Condition::kLess || condition == Condition::kLessOrEqual ||
                     condition == Condition::kAbove || condition == Condition::kAboveOrEqual;
  const Xmm first = xmm(step.inputs[swaps ? 1 : 0]);
  const Xmm second = xmm(step.inputs[swaps ? 0 : 1]);
  is_wide(step.node->input(0)->type) ? a_.ucomisd(first, second) : a_.ucomiss(first, second);
  switch (condition) {
    case Condition::kLess:
    case Condition::kGreater: return When::kAbove;
    case Condition::kLessOrEqual:
    case Condition::kGreaterOrEqual: return When::kAboveOrEqual;
    case Condition::kBelow:
    case Condition::kAbove: return When::kBelow;
    case Condition::kBelowOrEqual:
    case Condition::kAboveOrEqual: return When::kBelowOrEqual;
    default: break;
  }
  const Label ordered = a_.new_label();
  a_.jump(When::kNoParity, ordered);
  a_.test(esp, esp);
  a_.bind(ordered);
  return kIntegerConditions[raw(condition)];
}

// Of the class in r10.
void CodeGenerator::test_subtype(const Step& step, const Class& super) {
  if (!super.is_interface() || step.node->condition >= Condition::kSubtype || request_.level < OptLevel::kHot ||
      request_.saves_space || layout_.remoteness[step.node->block->index] > 1) {
    return a_.test_subtype(super);
  }
  const Label done = a_.new_label();
  a_.mov(r11d, dword[r10 + offsetof(Class, secondary_mask)]);
  a_.and_(r11d, super.secondary_hash);
  a_.add(r11d, dword[r10 + offsetof(Class, secondaries)]);
  if (step.node->op == Op::kGuard && (raw(step.node->condition) & 1) == 0) {
    a_.cmp(dword[r11], a_.class_symbol(super));
  } else {
    a_.mov(r11d, dword[r11]);
    a_.cmp(r11d, 1);
    a_.jump(When::kBelow, done);
    a_.cmp(r11d, a_.class_symbol(super));
  }
  a_.jump(When::kNotEqual, defer([this, &super, done] {
            a_.test_subtype(super);
            a_.jump(done);
          }));
  a_.bind(done);
}

// Sets the zero flag if the positive form of the test holds.
void CodeGenerator::test_class(const Step& step) {
  const Node& node = *step.node;
  const auto condition = static_cast<Condition>(raw(node.condition) & ~1);
  const Reg64 left = gpr(step.inputs[0]);
  const Place& right = step.inputs[1];
  const Label done = a_.new_label();
  if (!node.is(Node::kLeftNonNull) && (condition == Condition::kInstance || condition == Condition::kInstanceOrNull)) {
    condition == Condition::kInstance ? a_.cmp(low32(left), 1) : a_.test(low32(left), low32(left));
    a_.jump(condition == Condition::kInstance ? When::kBelow : When::kEqual, done);
  }
  expect_null(step);
  if (condition == Condition::kExactClass ||
      (condition != Condition::kSubtype && right.is_constant() && right.value->subject_class().is_leaf())) {
    a_.cmp(dword[in_object(left, kClassOffset)], immediate(right.value));
    return a_.bind(done);
  }
  condition == Condition::kSubtype ? a_.mov(r10d, low32(left)) : a_.load_class(r10, left);
  if (right.is_constant()) {
    test_subtype(step, right.value->subject_class());
    return a_.bind(done);
  }
  const Reg64 super = gpr(right);
  a_.mov(r11d, dword[super + offsetof(Class, check_offset)]);
  a_.cmp(dword[r10 + r11], low32(super));
  a_.jump(When::kEqual, done);
  a_.mov(r11d, low32(super));
  a_.call_stub(Stub::kIsSubtype);
  a_.bind(done);
}

// Between floats, by a test of floats of the same width.
void CodeGenerator::emit_blend(const Step& step) {
  // The predicates of vcmpss, in the order of Condition.
  constexpr uint8_t kPredicates[] = {0x00, 0x04, 0x11, 0x1d, 0x1e, 0x12, 0x19, 0x15, 0x16, 0x1a};
  const Node& node = *step.node;
  const bool wide = is_wide(node.type);
  const Xmm result = xmm(step.result);
  const auto operand = [&](size_t index) { return xmm(step.inputs[index]); };
  // These two give their second operand unless the first is strictly greater, or less.
  const bool is_negated = node.condition == Condition::kBelowOrEqual || node.condition == Condition::kAboveOrEqual;
  const Condition strict = is_negated ? Test::of(node).negated().condition : node.condition;
  const size_t first = is_negated ? 3 : 2;
  const size_t second = is_negated ? 2 : 3;
  const bool is_in_order = node.input(first) == node.input(0) && node.input(second) == node.input(1);
  const bool is_swapped = node.input(first) == node.input(1) && node.input(second) == node.input(0);
  if ((strict == Condition::kGreater || strict == Condition::kLess) && (is_in_order || is_swapped)) {
    if ((strict == Condition::kGreater) == is_in_order) {
      return wide ? a_.vmaxsd(result, operand(first), operand(second))
                  : a_.vmaxss(result, operand(first), operand(second));
    }
    return wide ? a_.vminsd(result, operand(first), operand(second))
                : a_.vminss(result, operand(first), operand(second));
  }
  const uint8_t predicate = kPredicates[raw(node.condition)];
  wide ? a_.vcmpsd(xmm15, operand(0), operand(1), predicate) : a_.vcmpss(xmm15, operand(0), operand(1), predicate);
  wide ? a_.vblendvpd(result, operand(3), operand(2), xmm15) : a_.vblendvps(result, operand(3), operand(2), xmm15);
}

void CodeGenerator::emit_select(const Step& step) {
  const Type type = step.node->type;
  if (is_float(type) && step.node->input(0)->type == type && cpu().avx_level > 0) return emit_blend(step);
  When condition = emit_test(step);
  Place chosen = step.inputs[2];
  Place otherwise = step.inputs[3];
  if (chosen.reg == step.result || (chosen.value->is_constant(0) && otherwise.value->is_constant(1))) {
    std::swap(chosen, otherwise);
    condition = negate(condition);
  }
  if (is_float(step.node->type)) {
    const Label done = a_.new_label();
    load(xmm(step.result), otherwise);
    a_.jump(negate(condition), done);
    load(xmm(step.result), chosen);
    return a_.bind(done);
  }
  const Reg64 result = gpr(step.result);
  if (chosen.value->is_constant(1) && otherwise.value->is_constant(0)) {
    a_.set_if(condition, result);
    return a_.movzx(low32(result), result.cvt8());
  }
  const Reg64 source = chosen.in_register() ? gpr(chosen) : r10;
  const bool wide = is_wide(step.node->type);
  load(source, chosen);
  load(result, otherwise);
  a_.move_if(condition, sized(result, wide), sized(source, wide));
}

void CodeGenerator::emit_three_way_compare(const Step& step) {
  const Type type = step.node->input(0)->type;
  const Reg32 result = low32(gpr(step.result));
  if (!is_float(type)) {
    a_.cmp(sized(gpr(step.inputs[0]), is_wide(type)), sized(gpr(step.inputs[1]), is_wide(type)));
    a_.set_if(When::kGreater, result);
    a_.set_if(When::kLess, r10);
    a_.sub(result.cvt8(), r10b);
    return a_.movsx(result, result.cvt8());
  }
  const bool swaps = step.node->value > 0;
  const Xmm first = xmm(step.inputs[swaps ? 1 : 0]);
  const Xmm second = xmm(step.inputs[swaps ? 0 : 1]);
  a_.xor_(result, result);
  is_wide(type) ? a_.ucomisd(first, second) : a_.ucomiss(first, second);
  a_.set_if(When::kAbove, result);
  a_.sbb(result, 0);
  if (swaps) a_.neg(result);
}

}  // namespace hearth::x64
