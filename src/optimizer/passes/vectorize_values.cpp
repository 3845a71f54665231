#include "optimizer/passes/vectorize_values.h"

#include <algorithm>

#include "optimizer/il/simplify.h"

namespace hearth::opt {
namespace {

constexpr int kRangeDepth = 7;

int size_of(Type type) { return is_wide(type) ? 8 : 4; }
using hearth::size_of;

Range range_of_lanes(int size, bool is_signed) {
  if (size == 8) return {INT64_MIN, INT64_MAX};
  const int64_t count = int64_t{1} << 8 * size;
  return is_signed ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

bool fits(Node* value, int size, bool is_signed) {
  const Range range = range_of(value, kRangeDepth);
  const Range allowed = range_of_lanes(size, is_signed);
  return range.low >= allowed.low && range.high <= allowed.high;
}

bool is_signed(BasicType type) { return range_of(type).low < 0; }

}  // namespace

VectorValue VectorValues::low_bytes(Node* value, int size) {
  const auto known = translated_.find({value, size});
  if (known != translated_.end()) return known->second;
  const VectorValue result = v_.has_failed() || value->type == Type::kRef ? v_.fail() : translate(value, size);
  return translated_[{value, size}] = result;
}

// The widest lanes that the value is made from: going below them costs instructions.
int VectorValues::natural_size(Node* node) {
  if (body_.is_invariant(node)) return 1;
  if (node->op == Op::kLoadElement) return static_cast<int>(size_of(node->memory_type));
  if (!node->has(kPure) || is_float(node->type)) return size_of(node->type);
  int& size = natural_sizes_[node];
  if (size == 0) {
    for (Node* input : node->inputs()) size = std::max(size, natural_size(input));
  }
  return size;
}

// The narrowest lanes that hold these values exactly.
VectorValues::Fit VectorValues::fit(std::initializer_list<Node*> values, int least_size) {
  const int full = size_of((*values.begin())->type);
  for (Node* value : values) least_size = std::max(least_size, natural_size(value));
  for (int size = least_size; size < full; size *= 2) {
    for (const bool is_signed : {true, false}) {
      if (std::ranges::all_of(values, [&](Node* value) { return fits(value, size, is_signed); }))
        return {size, is_signed};
    }
  }
  return {full, true};
}

VectorValue VectorValues::invariant(Node* node, int size) {
  node = base_of(node);
  if (node->is_constant()) return v_.splat(size, is_float(node->type) ? node->value : node->integer());
  if (is_float(node->type)) node = body_.before_loop().add(Op::kBitcast, size == 8 ? Type::kI64 : Type::kI32, {node});
  const auto number = std::ranges::find(invariants_, node) - invariants_.begin();
  if (number == std::ssize(invariants_)) invariants_.push_back(node);
  return v_.invariant(static_cast<int>(number), size);
}

// Of the low `from` bytes of a node.
VectorValue VectorValues::extended(Node* node, int from, bool is_signed, int size) {
  return size <= from ? low_bytes(node, size) : v_.resize(low_bytes(node, from), size, is_signed);
}

VectorValue VectorValues::translate(Node* node, int size) {
  if (body_.is_invariant(node)) return invariant(node, size);
  const int full = size_of(node->type);
  Node* x = node->input(0);
  switch (node->op) {
    case Op::kPhi: return v_.resize(source_.induction(node), size, true);
    case Op::kLoadElement: return v_.resize(source_.loaded(node), size, is_signed(node->memory_type));
    case Op::kConvert: return translate_conversion(node, size);
    case Op::kBitcast:
      return is_integer(x->type) && is_integer(node->type) ? extended(x, 4, false, size)
                                                           : v_.resize(whole(x), size, true);
    default: break;
  }
  // One truncation of the result, rather than one of each operand.
  if (const int natural = std::min(natural_size(node), full); natural > size)
    return v_.resize(low_bytes(node, natural), size, true);
  if (node->op == Op::kSelect) {
    const VectorValue chosen = low_bytes(node->input(2), size);
    const VectorValue otherwise = low_bytes(node->input(3), size);
    return v_.select(holds(Test::of(*node)), chosen, otherwise);
  }
  if (is_float(node->type)) return translate_float(node);
  Node* y = node->inputs().back();
  switch (node->op) {
    case Op::kAnd:
      // An unsigned byte or short.
      if (const int from = natural_size(x); from < size && y->is_constant(range_of_lanes(from, false).high))
        return extended(x, from, false, size);
      if (y->is_constant() && size < 8 && (~y->value & range_of_lanes(size, false).high) == 0)
        return low_bytes(x, size);
      [[fallthrough]];
    case Op::kAdd:
    case Op::kSub:
    case Op::kOr:
    case Op::kXor:
    case Op::kNeg: {
      const VectorValue left = low_bytes(x, size);
      return v_.integer(node->op, left, low_bytes(y, size));
    }
    case Op::kMul: return translate_product(node, size);
    case Op::kShl:
    case Op::kSar:
    case Op::kShr:
    case Op::kRotateLeft: return translate_shift(node, size);
    case Op::kNarrow: {
      if (node->memory_type == BasicType::kBoolean) return v_.integer(Op::kAnd, low_bytes(x, size), v_.splat(size, 1));
      const auto kept = static_cast<int>(size_of(node->memory_type));
      if (kept >= size || natural_size(x) <= kept) return extended(x, kept, is_signed(node->memory_type), size);
      const int dropped = 8 * (size - kept);
      return v_.shift(is_signed(node->memory_type) ? Op::kSar : Op::kShr,
                      v_.shift(Op::kShl, low_bytes(x, size), dropped), dropped);
    }
    case Op::kMin:
    case Op::kMax: {
      const Fit lanes = fit({x, y}, size);
      const VectorValue left = low_bytes(x, lanes.size);
      const VectorValue right = low_bytes(y, lanes.size);
      return v_.resize(lanes.is_signed ? v_.integer(node->op, left, right) : v_.unsigned_extreme(node->op, left, right),
                       size, true);
    }
    case Op::kAbs: {
      const Fit lanes = fit({x}, size);
      return lanes.is_signed ? v_.resize(v_.integer(Op::kAbs, low_bytes(x, lanes.size)), size, true)
                             : low_bytes(x, size);
    }
    case Op::kDiv:
    case Op::kRem:
    case Op::kBitCount:
    case Op::kReverseBytes: {
      const VectorValue left = whole(x);
      return v_.resize(v_.integer(node->op, left, whole(y)), size, true);
    }
    default: return v_.fail();
  }
}

VectorValue VectorValues::translate_float(Node* node) {
  if (!node->has(kPure)) return v_.fail();
  VectorValue inputs[3] = {kNoVector, kNoVector, kNoVector};
  std::ranges::transform(node->inputs(), inputs, [&](Node* input) { return whole(input); });
  if (node->op == Op::kRound) return v_.round(inputs[0], static_cast<int>(node->value));
  return v_.floating(node->op, inputs[0], inputs[1], inputs[2]);
}

VectorValue VectorValues::translate_conversion(Node* node, int size) {
  Node* x = node->input(0);
  if (is_float(x->type) || is_float(node->type))
    return v_.resize(v_.convert(whole(x), x->type, node->type), size, true);
  if (size < 8) return low_bytes(x, size);
  const Fit lanes = fit({x}, x->op == Op::kLoadElement || x->op == Op::kAnd ? 1 : 4);
  return extended(x, lanes.size, lanes.is_signed, size);
}

VectorValue VectorValues::translate_product(Node* node, int size) {
  const VectorValue x = low_bytes(node->input(0), size);
  const VectorValue y = low_bytes(node->input(1), size);
  for (const bool is_signed : {true, false}) {
    if (size == 8 && fits(node->input(0), 4, is_signed) && fits(node->input(1), 4, is_signed))
      return v_.multiply_halves(x, y, is_signed);
  }
  return v_.integer(Op::kMul, x, y);
}

VectorValue VectorValues::translate_shift(Node* node, int size) {
  Node* x = node->input(0);
  Node* amount = node->input(1);
  const int full = size_of(node->type);
  if (!amount->is_constant()) {
    const VectorValue shifted = whole(x);
    return v_.resize(v_.shift_by(node->op, shifted, v_.resize(whole(amount), full, false)), size, true);
  }
  const auto count = static_cast<int>(amount->value);
  if (node->op == Op::kShl) return v_.shift(Op::kShl, low_bytes(x, size), count);
  if (node->op == Op::kRotateLeft) {
    const VectorValue up = v_.shift(Op::kShl, whole(x), count);
    return v_.resize(v_.integer(Op::kOr, up, v_.shift(Op::kShr, whole(x), 8 * full - count)), size, true);
  }
  // Lanes will do that hold the value, or all the bits of it that are wanted.
  Fit lanes = node->op == Op::kSar || range_of(x, kRangeDepth).low >= 0 ? fit({x}, size) : Fit{full, false};
  if (node->op == Op::kShr) lanes.is_signed = false;
  for (int wide = std::max(size, std::min(natural_size(x), full)); wide <= lanes.size; wide *= 2) {
    if (count + 8 * size <= 8 * wide) lanes = {wide, false};
  }
  return v_.resize(v_.shift(lanes.is_signed ? Op::kSar : Op::kShr, low_bytes(x, lanes.size), count), size, true);
}

VectorMask VectorValues::compare_integers(const Test& test) {
  Node* left = test.left;
  Node* right = test.right;
  // What narrow values are compared with is as a rule in their range, whether or not that can be seen.
  const bool is_assumed = body_.is_invariant(right) && !base_of(right)->is_constant() && !body_.is_invariant(left) &&
                          natural_size(left) < 4;
  const Fit lanes = is_assumed ? fit({left}, 1) : fit({left, right}, 1);
  if (is_assumed && lanes.size < size_of(left->type)) {
    const Range range = range_of_lanes(lanes.size, lanes.is_signed);
    source_.require({Condition::kGreaterOrEqual, right, graph_.constant(right->type, range.low)});
    source_.require({Condition::kLessOrEqual, right, graph_.constant(right->type, range.high)});
  }
  Condition condition = test.condition;
  if (!lanes.is_signed && condition >= Condition::kLess && condition <= Condition::kLessOrEqual) {
    condition = static_cast<Condition>(raw(condition) - raw(Condition::kLess) + raw(Condition::kBelow));
  }
  const VectorValue x = low_bytes(left, lanes.size);
  return v_.compare_integers(condition, x, low_bytes(right, lanes.size));
}

VectorMask VectorValues::holds(const Test& test) {
  if (test.condition >= Condition::kExactClass) return {v_.fail()};
  if (body_.is_invariant(test.left) && body_.is_invariant(test.right)) {
    Node* answer = body_.choose(test, graph_.int_constant(-1), graph_.int_constant(0));
    return {whole(answer)};
  }
  if (!is_float(test.left->type)) return compare_integers(body_.is_invariant(test.left) ? test.swapped() : test);
  const VectorValue x = whole(test.left);
  return v_.compare_floats(test.condition, x, whole(test.right));
}

VectorValue VectorValues::summands(Node* value) {
  if (is_float(value->type) || body_.is_invariant(value)) return whole(value);
  if (natural_size(value) == 1 && fits(value, 1, false)) return v_.sum_bytes(low_bytes(value, 1));
  if (value->type != Type::kI32 || natural_size(value) > 2) return whole(value);
  const bool is_product = value->op == Op::kMul && fits(value->input(0), 2, true) && fits(value->input(1), 2, true);
  if (!is_product && !fits(value, 2, true)) return whole(value);
  const VectorValue x = low_bytes(is_product ? value->input(0) : value, 2);
  return v_.sum_products(x, is_product ? low_bytes(value->input(1), 2) : v_.splat(2, 1));
}

}  // namespace hearth::opt
