// What can be said of values and tests from their definitions.

#include <algorithm>
#include <bit>

#include "model/class.h"
#include "optimizer/il/simplify.h"

namespace hearth::opt {
namespace {

Range full_range(Type type) { return type == Type::kI64 ? Range{INT64_MIN, INT64_MAX} : Range{INT32_MIN, INT32_MAX}; }

Range range_within(Node* node, int depth);

// Of an operation that takes its extremes at those of its operands, unless it overflows.
template <class Exact>
Range between_corners(Range x, Range y, Range full, Exact exact) {
  using Wide = __int128;
  const auto [low, high] = std::minmax(
      {exact(Wide{x.low}, y.low), exact(Wide{x.low}, y.high), exact(Wide{x.high}, y.low), exact(Wide{x.high}, y.high)});
  return low < full.low || high > full.high ? full : Range{static_cast<int64_t>(low), static_cast<int64_t>(high)};
}

Range range_of_arithmetic(const Node& node, Range x, Range y) {
  const Range full = full_range(node.type);
  const bool by_constant = y.low == y.high;
  const int count = static_cast<int>(y.low & (node.type == Type::kI64 ? 63 : 31));
  switch (node.op) {
    case Op::kAnd:
      if (x.low >= 0 && y.low >= 0) return {0, std::min(x.high, y.high)};
      return x.low >= 0 ? Range{0, x.high} : y.low >= 0 ? Range{0, y.high} : full;
    case Op::kOr:
    case Op::kXor:
      if (x.low < 0 || y.low < 0) return full;
      return {0, static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(x.high | y.high) + 1) - 1)};
    case Op::kAdd: return between_corners(x, y, full, std::plus());
    case Op::kSub: return between_corners(x, y, full, std::minus());
    case Op::kMul: return between_corners(x, y, full, std::multiplies());
    case Op::kShl:
      return by_constant ? between_corners(x, y, full, [&](auto value, auto /*count*/) { return value << count; })
                         : full;
    case Op::kShr:
      if (x.low < 0) return by_constant && count != 0 ? Range{0, full.high >> (count - 1)} : full;
      [[fallthrough]];
    case Op::kSar:
      return by_constant ? Range{x.low >> count, x.high >> count}
                         : Range{std::min<int64_t>(x.low, 0), std::max<int64_t>(x.high, 0)};
    case Op::kMin: return {std::min(x.low, y.low), std::min(x.high, y.high)};
    default: return {std::max(x.low, y.low), std::max(x.high, y.high)};
  }
}

// Only definitions count, not the checks that a value has passed: what is concluded from a range may move anywhere.
Range range_within(Node* node, int depth) {
  node = base_of(node);
  const Range full = full_range(node->type);
  switch (node->op) {
    case Op::kConstant: return {node->integer(), node->integer()};
    case Op::kArrayLength: return {0, kMaxArrayLength};
    case Op::kBitCount:
    case Op::kLeadingZeros:
    case Op::kTrailingZeros: return {0, 64};
    case Op::kCompare: return {-1, 1};
    case Op::kNarrow:
    case Op::kLoadField:
    case Op::kLoadUnsafe:
    case Op::kLoadElement:
      return node->memory_type == BasicType::kBoolean && node->op != Op::kNarrow ? Range{0, UINT8_MAX}
                                                                                 : range_of(node->memory_type);
    default: break;
  }
  if (depth == 0) return full;
  const auto input = [&](size_t index) { return range_within(node->input(index), depth - 1); };
  switch (node->op) {
    case Op::kConvert: return node->input(0)->type == Type::kI32 ? input(0) : full;
    case Op::kSelect: {
      const Range one = input(2);
      const Range other = input(3);
      return {std::min(one.low, other.low), std::max(one.high, other.high)};
    }
    case Op::kAbs: {
      const Range x = input(0);
      return x.low == full.low ? full : Range{0, std::max(-x.low, x.high)};
    }
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor:
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kShl:
    case Op::kShr:
    case Op::kSar:
    case Op::kMin:
    case Op::kMax: return range_of_arithmetic(*node, input(0), input(1));
    default: return full;
  }
}

std::optional<bool> compare_ranges(Condition condition, Range x, Range y) {
  const auto decided = [](bool always, bool never) { return always || never ? std::optional(always) : std::nullopt; };
  switch (condition) {
    case Condition::kEqual:
      return decided(x.low == x.high && y.low == y.high && x.low == y.low, x.high < y.low || x.low > y.high);
    case Condition::kLess: return decided(x.high < y.low, x.low >= y.high);
    case Condition::kGreater: return compare_ranges(Condition::kLess, y, x);
    case Condition::kAbove: return compare_ranges(Condition::kBelow, y, x);
    case Condition::kBelow:
      if (x.high < 0 && y.low >= 0) return false;
      return x.low >= 0 && y.low >= 0 ? compare_ranges(Condition::kLess, x, y) : std::nullopt;
    default: return std::nullopt;
  }
}

bool is_allocation(const Node* node) { return node->op == Op::kNewInstance || node->op == Op::kNewArray; }

std::optional<bool> same_object(Node* left, const Facts& facts, Node* right) {
  if (left == right) return true;
  if (right->is_constant()) return facts.non_null ? std::optional(false) : std::nullopt;
  if (left->has(kFloating) && right->has(kFloating)) return false;
  const auto is_other_object = [](const Node* node) {
    return is_allocation(node) || node->has(kFloating) || node->op == Op::kParameter;
  };
  if ((is_allocation(left) && is_other_object(right)) || (is_allocation(right) && is_other_object(left))) return false;
  return facts.is_exact && right->facts.is_exact && facts.cls != right->facts.cls &&
                 (facts.non_null || right->facts.non_null)
             ? std::optional(false)
             : std::nullopt;
}

// For an object that is not null.
std::optional<bool> is_instance(const Facts& facts, const Class& cls) {
  if (cls.super == nullptr && !cls.is_primitive()) return true;
  if (facts.cls == nullptr) return std::nullopt;
  if (facts.cls->is_subtype_of(cls)) return true;
  if (facts.is_exact) return false;
  const bool may_share_subtypes =
      facts.cls->bottom().is_interface() || cls.bottom().is_interface() || cls.is_subtype_of(*facts.cls);
  return may_share_subtypes ? std::nullopt : std::optional(false);
}

std::optional<bool> evaluate_type_test(Condition condition, const Node* left, const Facts& facts, const Node* right) {
  if (left->is_constant()) return condition == Condition::kInstanceOrNull;
  if (right->op != Op::kClassConstant) return std::nullopt;
  const Class& cls = right->subject_class();
  if (condition == Condition::kSubtype) {
    return left->op == Op::kClassConstant ? std::optional(left->subject_class().is_subtype_of(cls)) : std::nullopt;
  }
  if (condition == Condition::kExactClass) {
    if (facts.is_exact) return facts.cls == &cls;
    return facts.cls != nullptr && !cls.is_subtype_of(*facts.cls) ? std::optional(false) : std::nullopt;
  }
  const std::optional<bool> answer = is_instance(facts, cls);
  return facts.non_null || answer == (condition == Condition::kInstanceOrNull) ? answer : std::nullopt;
}

// Of the first condition of a pair.
std::optional<bool> evaluate_positive(Condition condition, Node* left, const Facts& facts, Node* right) {
  if (condition >= Condition::kExactClass) return evaluate_type_test(condition, left, facts, right);
  if (left->type == Type::kRef) return same_object(left, facts, right);
  if (condition == Condition::kNoCommonBits) return std::nullopt;
  if (left == right) return condition == Condition::kEqual;
  if (left->op == Op::kClassConstant && right->op == Op::kClassConstant) return false;
  return compare_ranges(condition, range_of(left), range_of(right));
}

// `compare(x, y) <condition> 0` as a test of x and y.
std::optional<Test> through_compare(Condition condition, const Node& compare) {
  if (condition > Condition::kLessOrEqual) return std::nullopt;
  Test test{condition, compare.input(0), compare.input(1)};
  if (!is_float(test.left->type) || condition <= Condition::kNotEqual) return test;
  const bool is_less = condition == Condition::kLess || condition == Condition::kLessOrEqual;
  if (is_less == (compare.value < 0)) {
    test.condition = static_cast<Condition>(raw(condition) - raw(Condition::kLess) + raw(Condition::kBelow));
  }
  return test;
}

std::optional<Test> through_definition(Graph& graph, const Test& test) {
  Node* left = base_of(test.left);
  Node* right = base_of(test.right);
  const bool is_equality = test.condition <= Condition::kNotEqual;
  const auto as_asked = [&](const Test& equal) {
    return test.condition == Condition::kEqual ? equal : equal.negated();
  };
  if (left->op == Op::kCompare && right->is_constant(0)) return through_compare(test.condition, *left);
  if (!is_equality) return std::nullopt;
  if (left->op == Op::kSelect && right->is_constant() && is_integer(left->type) && left->input(2)->is_constant() &&
      left->input(3)->is_constant() && (left->input(2) == right) != (left->input(3) == right)) {
    return as_asked(left->input(2) == right ? Test::of(*left) : Test::of(*left).negated());
  }
  if (left->op == Op::kMirrorOf && right->op == Op::kMirrorOf)
    return Test{test.condition, left->input(0), right->input(0)};
  if (left->op == Op::kMirrorOf && right->op == Op::kMirrorConstant) {
    return Test{test.condition, left->input(0), graph.class_constant(right->subject_class())};
  }
  if (left->op == Op::kClassOf && right->op == Op::kClassConstant)
    return as_asked({Condition::kExactClass, left->input(0), right});
  return std::nullopt;
}

}  // namespace

Range range_of(BasicType type) {
  switch (type) {
    case BasicType::kBoolean: return {0, 1};
    case BasicType::kByte: return {INT8_MIN, INT8_MAX};
    case BasicType::kChar: return {0, UINT16_MAX};
    case BasicType::kShort: return {INT16_MIN, INT16_MAX};
    default: return full_range(type_of(type));
  }
}

Range range_of(Node* node, int depth) { return range_within(node, depth); }

Test canonical(Graph& graph, Test test) {
  for (;;) {
    test.left = current(test.left);
    test.right = current(test.right);
    if (test.condition < Condition::kBelow && base_of(test.left)->has(kFloating) &&
        !base_of(test.right)->is_constant()) {
      if (!base_of(test.right)->has(kFloating) || base_of(test.left)->is_constant()) test = test.swapped();
    }
    const std::optional<Test> simpler = through_definition(graph, test);
    if (!simpler) return test;
    test = *simpler;
  }
}

std::optional<bool> evaluate(const Test& test, const Facts& left_facts) {
  if (is_float(test.left->type)) return std::nullopt;
  const auto positive = static_cast<Condition>(raw(test.condition) & ~1);
  const std::optional<bool> answer = evaluate_positive(positive, base_of(test.left), left_facts, base_of(test.right));
  return answer ? std::optional(*answer == (positive == test.condition)) : std::nullopt;
}

Facts refined_by(const Test& test, Facts facts) {
  if (test.left->type != Type::kRef) return facts;
  const Node* right = base_of(test.right);
  if (test.condition == Condition::kNotEqual && right->is_constant()) facts.non_null = true;
  if (test.condition == Condition::kInstance || test.condition == Condition::kExactClass) facts.non_null = true;
  if (right->op != Op::kClassConstant || facts.is_exact) return facts;
  const Class& cls = right->subject_class();
  if (test.condition == Condition::kExactClass) return {&cls, true, true};
  const bool narrows = test.condition == Condition::kInstance || test.condition == Condition::kInstanceOrNull;
  if (narrows && (facts.cls == nullptr || !facts.cls->is_subtype_of(cls))) return {&cls, cls.is_leaf(), facts.non_null};
  return facts;
}

Facts common_facts(const Facts& one, const Facts& other) {
  const bool non_null = one.non_null && other.non_null;
  if (one.cls == nullptr || other.cls == nullptr) return {nullptr, false, non_null};
  if (one.cls == other.cls) return {one.cls, one.is_exact && other.is_exact, non_null};
  const Class* cls = one.cls->is_subtype_of(*other.cls) ? other.cls : one.cls;
  while (!other.cls->is_subtype_of(*cls)) cls = cls->super;
  return {cls, false, non_null};
}

}  // namespace hearth::opt
