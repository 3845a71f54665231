#include "optimizer/il/simplify.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "model/known.h"
#include "model/slot.h"

namespace hearth::opt {
namespace {

int bit_width_of(Type type) { return type == Type::kI64 ? 64 : 32; }

int64_t narrowed(BasicType type, int64_t value) {
  switch (type) {
    case BasicType::kBoolean: return value & 1;
    case BasicType::kByte: return static_cast<int8_t>(value);
    case BasicType::kChar: return static_cast<uint16_t>(value);
    case BasicType::kShort: return static_cast<int16_t>(value);
    default: return value;
  }
}

template <class Signed>
std::optional<int64_t> fold_integers(Op op, Signed x, Signed y) {
  using Unsigned = std::make_unsigned_t<Signed>;
  const auto ux = static_cast<Unsigned>(x);
  const auto uy = static_cast<Unsigned>(y);
  const int shift = static_cast<int>(uy % (8 * sizeof(Signed)));
  switch (op) {
    case Op::kAdd: return ux + uy;
    case Op::kSub: return ux - uy;
    case Op::kMul: return ux * uy;
    case Op::kDiv: return y == 0 ? std::nullopt : std::optional<int64_t>(y == -1 ? 0 - ux : x / y);
    case Op::kRem: return y == 0 ? std::nullopt : std::optional<int64_t>(y == -1 ? 0 : x % y);
    case Op::kAnd: return ux & uy;
    case Op::kOr: return ux | uy;
    case Op::kXor: return ux ^ uy;
    case Op::kShl: return ux << shift;
    case Op::kSar: return x >> shift;
    case Op::kShr: return ux >> shift;
    case Op::kRotateLeft: return std::rotl(ux, shift);
    case Op::kNeg: return 0 - ux;
    case Op::kMin: return std::min(x, y);
    case Op::kMax: return std::max(x, y);
    case Op::kAbs: return x < 0 ? 0 - ux : ux;
    case Op::kBitCount: return std::popcount(ux);
    case Op::kLeadingZeros: return std::countl_zero(ux);
    case Op::kTrailingZeros: return std::countr_zero(ux);
    case Op::kCompare: return x < y ? -1 : x > y ? 1 : 0;
    default: return std::nullopt;
  }
}

template <class Float>
std::optional<int64_t> fold_floats(Op op, int64_t left, int64_t right) {
  const auto x = from_slot<Float>(left);
  const auto y = from_slot<Float>(right);
  switch (op) {
    case Op::kAdd: return to_slot(x + y);
    case Op::kSub: return to_slot(x - y);
    case Op::kMul: return to_slot(x * y);
    case Op::kDiv: return to_slot(x / y);
    case Op::kNeg: return to_slot(-x);
    default: return std::nullopt;
  }
}

std::optional<int64_t> fold_conversion(Type to, const Node& input) {
  if (input.type == Type::kF32 && to == Type::kF64) return to_slot(static_cast<double>(from_slot<float>(input.value)));
  if (input.type == Type::kF64 && to == Type::kF32) return to_slot(static_cast<float>(from_slot<double>(input.value)));
  if (!is_integer(input.type)) return std::nullopt;
  if (to == Type::kF32) return to_slot(static_cast<float>(input.integer()));
  return to == Type::kF64 ? to_slot(static_cast<double>(input.integer())) : input.integer();
}

std::optional<int64_t> fold(const Node& node) {
  const Node& left = *base_of(node.input(0));
  const Node& right = *base_of(node.inputs().back());
  if (!left.is_constant() || !right.is_constant() || node.input_count > 2) return std::nullopt;
  if (node.op == Op::kBitcast) return left.value;
  if (node.op == Op::kNarrow) return narrowed(node.memory_type, left.integer());
  if (node.op == Op::kConvert) return fold_conversion(node.type, left);
  switch (left.type) {
    case Type::kI32:
      return fold_integers<int32_t>(node.op, static_cast<int32_t>(left.value), static_cast<int32_t>(right.value));
    case Type::kI64: return fold_integers<int64_t>(node.op, left.value, right.integer());
    case Type::kF32: return fold_floats<float>(node.op, left.value, right.value);
    case Type::kF64: return fold_floats<double>(node.op, left.value, right.value);
    default: return std::nullopt;
  }
}

// The multiplier and shift of Hacker's Delight, chapter 10, for a divisor above 1.
std::pair<uint64_t, int> division_magic(uint64_t divisor, int width) {
  using Wide = unsigned __int128;
  const Wide half = Wide{1} << (width - 1);
  const Wide limit = half - 1 - half % divisor;
  int power = width;
  while ((Wide{1} << power) <= limit * (divisor - (Wide{1} << power) % divisor)) ++power;
  return {static_cast<uint64_t>((Wide{1} << power) / divisor + 1), power - width};
}

class IntegerRules {
 public:
  IntegerRules(Graph& graph, Node* node, Emit emit)
      : graph_(graph), node_(node), emit_(emit), type_(node->type), x_(node->input(0)), y_(node->inputs().back()) {}

  Node* apply() {
    const Node* y = base_of(y_);
    if (node_->input_count == 2 && y->is_constant()) return with_constant(y->integer());
    const bool same = base_of(x_) == y;
    switch (node_->op) {
      case Op::kSub:
        if (same) return constant(0);
        if (x_->is_constant(0)) return op(Op::kNeg, y_);
        if (x_->op == Op::kAdd && base_of(x_->input(0)) == y) return x_->input(1);
        return x_->op == Op::kAdd && base_of(x_->input(1)) == y ? x_->input(0) : node_;
      case Op::kXor: return same ? constant(0) : as_rotation();
      case Op::kOr: return same ? x_ : as_rotation();
      case Op::kAnd:
      case Op::kMin:
      case Op::kMax: return same ? x_ : node_;
      case Op::kNeg: return x_->op == Op::kNeg ? x_->input(0) : node_;
      case Op::kAbs: return range_of(x_).low >= 0 ? x_ : node_;
      default: return node_;
    }
  }

 private:
  Node* constant(int64_t value) const { return graph_.constant(type_, value); }
  Node* op(Op op, Node* x) const { return emit_(graph_.make(op, type_, {x})); }
  Node* op(Op op, Node* x, Node* y) const { return emit_(graph_.make(op, x->type, {x, y})); }
  Node* shift(Op kind, Node* x, int count) const { return op(kind, x, graph_.int_constant(count)); }
  Node* convert(Node* x, Type to) const { return emit_(graph_.make(Op::kConvert, to, {x})); }

  Node* with_constant(int64_t c) {
    const auto bits = static_cast<uint64_t>(c);
    const bool repeats = x_->op == node_->op && x_->input(1)->is_constant();
    if (repeats && node_->has(kCommutative) && node_->op != Op::kMulHigh) {
      return op(node_->op, x_->input(0), op(node_->op, x_->input(1), y_));
    }
    switch (node_->op) {
      case Op::kSub: return op(Op::kAdd, x_, constant(static_cast<int64_t>(0 - bits)));
      case Op::kAdd:
      case Op::kOr:
      case Op::kXor: return c == 0 ? x_ : node_;
      case Op::kAnd: return masked(c);
      case Op::kMul:
        if (c == 0) return constant(0);
        if (c == -1) return op(Op::kNeg, x_);
        return c > 0 && std::has_single_bit(bits) ? shift(Op::kShl, x_, std::countr_zero(bits)) : node_;
      case Op::kDiv: return c > 0 ? quotient(bits) : node_;
      case Op::kRem:
        if (c <= 0) return node_;
        if (std::has_single_bit(bits) && range_of(x_).low >= 0) return op(Op::kAnd, x_, constant(c - 1));
        return op(Op::kSub, x_, op(Op::kMul, quotient(bits), constant(c)));
      case Op::kShl:
      case Op::kSar:
      case Op::kShr:
      case Op::kRotateLeft: {
        const auto count = static_cast<int32_t>(c & (bit_width_of(type_) - 1));
        node_->input(1) = graph_.int_constant(count);
        return count == 0 ? x_ : node_;
      }
      default: return node_;
    }
  }

  Node* masked(int64_t mask) const {
    if (mask == 0) return constant(0);
    const Range range = range_of(x_);
    const bool is_low_mask = mask > 0 && std::has_single_bit(static_cast<uint64_t>(mask) + 1);
    return mask == -1 || (is_low_mask && range.low >= 0 && range.high <= mask) ? x_ : node_;
  }

  Node* quotient(uint64_t divisor) const {
    const int width = bit_width_of(type_);
    if (divisor == 1) return x_;
    const bool may_be_negative = range_of(x_).low < 0;
    if (std::has_single_bit(divisor)) {
      const int power = std::countr_zero(divisor);
      if (!may_be_negative) return shift(Op::kSar, x_, power);
      return shift(Op::kSar, op(Op::kAdd, x_, shift(Op::kShr, shift(Op::kSar, x_, width - 1), width - power)), power);
    }
    const auto [multiplier, power] = division_magic(divisor, width);
    Node* magic = graph_.long_constant(static_cast<int64_t>(multiplier));
    Node* floor = nullptr;
    if (type_ == Type::kI32) {
      floor = convert(shift(Op::kSar, op(Op::kMul, convert(x_, Type::kI64), magic), width + power), Type::kI32);
    } else {
      Node* high = op(Op::kMulHigh, x_, magic);
      floor = shift(Op::kSar, magic->value < 0 ? op(Op::kAdd, high, x_) : high, power);
    }
    return may_be_negative ? op(Op::kSub, floor, shift(Op::kSar, x_, width - 1)) : floor;
  }

  Node* as_rotation() const {
    const auto [left, right] = x_->op == Op::kShl ? std::pair(x_, y_) : std::pair(y_, x_);
    if (left->op != Op::kShl || right->op != Op::kShr || base_of(left->input(0)) != base_of(right->input(0)))
      return node_;
    Node* up = left->input(1);
    Node* down = right->input(1);
    const bool by_constants =
        up->is_constant() && down->is_constant() && up->integer() + down->integer() == bit_width_of(type_);
    const bool by_negation =
        (down->op == Op::kNeg && down->input(0) == up) || (up->op == Op::kNeg && up->input(0) == down);
    return by_constants || (by_negation && node_->op == Op::kOr) ? op(Op::kRotateLeft, left->input(0), up) : node_;
  }

  Graph& graph_;
  Node* node_;
  Emit emit_;
  Type type_;
  Node* x_;
  Node* y_;
};

Node* simplify_float(Graph& graph, Node* node, Emit emit) {
  if (node->op != Op::kDiv || !node->input(1)->is_constant()) return node;
  // Dividing by a power of two is multiplying by its inverse, if that is a normal number too.
  const bool wide = node->type == Type::kF64;
  const double divisor = wide ? from_slot<double>(node->input(1)->value) : from_slot<float>(node->input(1)->value);
  int exponent = 0;
  if (std::frexp(divisor, &exponent) != 0.5 || std::abs(exponent) > 100) return node;
  const Slot inverse = wide ? to_slot(1 / divisor) : to_slot(static_cast<float>(1 / divisor));
  return emit(
      graph.make(Op::kMul, node->type, {node->input(0), graph.constant(node->type, static_cast<int64_t>(inverse))}));
}

Node* simplify_select(Graph& graph, Node* node, Emit emit) {
  if (base_of(node->input(2)) == base_of(node->input(3)) && node->type != Type::kRef) return node->input(2);
  if (!is_integer(node->type) || node->condition < Condition::kLess || node->condition > Condition::kLessOrEqual)
    return node;
  const bool is_less = node->condition == Condition::kLess || node->condition == Condition::kLessOrEqual;
  for (const size_t first : {2, 3}) {
    if (base_of(node->input(first)) != base_of(node->input(0)) ||
        base_of(node->input(5 - first)) != base_of(node->input(1)))
      continue;
    return emit(
        graph.make(is_less == (first == 2) ? Op::kMin : Op::kMax, node->type, {node->input(0), node->input(1)}));
  }
  return node;
}

Node* simplify_class_query(Graph& graph, Node* node) {
  Node* input = base_of(node->input(0));
  switch (node->op) {
    case Op::kClassOf: return node->input(0)->facts.is_exact ? graph.class_constant(*node->input(0)->facts.cls) : node;
    case Op::kMirrorOf:
      if (input->op != Op::kClassConstant) return node;
      return mirror_constant(graph, input->subject_class());
    default:
      if (input->op == Op::kMirrorOf) return input->input(0);
      return input->op == Op::kMirrorConstant ? graph.class_constant(input->subject_class()) : node;
  }
}

}  // namespace

Node* mirror_constant(Graph& graph, const Class& cls) {
  Node* node = graph.floating(Op::kMirrorConstant, Type::kRef, 0, &cls);
  node->facts = {known(Known::kClass), true, true};
  return node;
}

Node* simplify(Graph& graph, Node* node, Emit emit) {
  if (!node->has(kPure) || node->input_count == 0) return node;
  if (const std::optional<int64_t> bits = fold(*node)) return graph.constant(node->type, *bits);
  if (node->has(kCommutative) && node->input(0)->is_constant()) std::swap(node->input(0), node->input(1));
  Node* input = base_of(node->input(0));
  switch (node->op) {
    case Op::kSelect: return simplify_select(graph, node, emit);
    case Op::kClassOf:
    case Op::kMirrorOf:
    case Op::kDescribedClass: return simplify_class_query(graph, node);
    case Op::kArrayLength: return input->op == Op::kNewArray ? input->input(0) : node;
    case Op::kNarrow: {
      const Range range = range_of(input);
      const Range allowed = range_of(node->memory_type);
      return range.low >= allowed.low && range.high <= allowed.high ? node->input(0) : node;
    }
    case Op::kConvert:
    case Op::kBitcast: {
      // Back from a wider type, or from the same bits.
      if (input->op != node->op || input->input(0)->type != node->type) return node;
      const bool was_widened =
          !is_wide(node->type) && is_wide(input->type) && (is_integer(node->type) || is_float(input->type));
      return was_widened || node->op == Op::kBitcast ? input->input(0) : node;
    }
    default: break;
  }
  if (is_float(node->type)) return simplify_float(graph, node, emit);
  return is_integer(input->type) && input->type == node->type ? IntegerRules(graph, node, emit).apply() : node;
}

}  // namespace hearth::opt
