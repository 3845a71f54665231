#include "optimizer/x64/vector_builder.h"

#include <algorithm>
#include <bit>

#include "x64/cpu.h"

namespace hearth::opt {
namespace {

using enum VectorOp;
using Value = VectorValue;

constexpr size_t kMaxInstructions = 400;
constexpr int kMaxLengthToNarrow = 24;
// The shortest access that is one instruction.
constexpr int kLeastBytes = 4;
constexpr int kLeastLanes = 4;
constexpr int kMostLanesInLastStage = 8;
constexpr int kHalf = 16;
constexpr uint8_t kZeroByte = 0x80;  // To pshufb.

bool has_avx512() { return x64::cpu().avx_level >= 3; }
int log2_of(int size) { return std::countr_zero(static_cast<unsigned>(size)); }
VectorOp after(VectorOp first, int distance) { return static_cast<VectorOp>(raw(first) + distance); }

template <class Function>
VectorLiteral bytes_from(Function byte_at) {
  VectorLiteral bytes;
  for (int index = 0; index < std::ssize(bytes); ++index) bytes[index] = static_cast<uint8_t>(byte_at(index));
  return bytes;
}

}  // namespace

VectorBuilder::VectorBuilder() {
  splat(1, 0);  // What a failed operation gives.
  if (!x64::cpu().sse42) fail();
}

Value VectorBuilder::fail() {
  has_failed_ = true;
  return 0;
}

Value VectorBuilder::add(VectorInstruction instruction) {
  if (has_failed_ || code_.size() == kMaxInstructions) return fail();
  if (instruction.op != kLoad && !instruction.has_effect()) {
    const auto same =
        std::find(code_.begin() + (instruction.is_invariant() ? 0 : section_start_), code_.end(), instruction);
    if (same != code_.end()) return static_cast<Value>(same - code_.begin());
  }
  code_.push_back(instruction);
  return static_cast<Value>(code_.size() - 1);
}

// Only the second operand can be in memory, and SSE overwrites the first.
Value VectorBuilder::add(VectorOp op, Value x, Value y) {
  if (form_of(op) == VectorForm::kCommutative && (code_[x].op == kLoad || code_[x].is_invariant()) &&
      code_[y].op != kLoad)
    std::swap(x, y);
  return add({op, code_[x].size, x, y});
}

Value VectorBuilder::add_sized(VectorOp first, int first_size, Value x, Value y) {
  return has_failed_ ? fail() : add(after(first, log2_of(size_of(x) / first_size)), x, y);
}

Value VectorBuilder::invariant(int number, int size) {
  return add({.op = kInvariant, .size = static_cast<uint8_t>(size), .number = number});
}

Value VectorBuilder::literal(const VectorLiteral& bytes, int size) {
  const auto number = static_cast<int32_t>(std::ranges::find(literals_, bytes) - literals_.begin());
  if (number == std::ssize(literals_)) literals_.push_back(bytes);
  return add({.op = kLiteral, .size = static_cast<uint8_t>(size), .number = number});
}

Value VectorBuilder::splat(int size, uint64_t bits) {
  return literal(bytes_from([&](int index) { return bits >> 8 * (index % size); }), size);
}

bool VectorBuilder::is_zero(Value x) const { return code_[x].op == kLiteral && code_[x].number == 0; }
Value VectorBuilder::invert(Value x) { return add(pxor, x, splat(size_of(x), UINT64_MAX)); }

Value VectorBuilder::position() {
  return add(paddd, add({kPosition, 4}),
             literal(bytes_from([](int index) { return index % 4 == 0 ? index / 4 : 0; }), 4));
}

Value VectorBuilder::load(int stream, int32_t offset, int size) {
  return add({.op = kLoad, .size = static_cast<uint8_t>(size), .number = stream, .offset = offset});
}

// Writing back what an element held would undo another thread's store.
void VectorBuilder::store(int stream, int32_t offset, Value value, VectorMask where) {
  const Value mask = where.is_everywhere()
                         ? kNoVector
                         : resize(where.is_inverted ? invert(where.value) : where.value, size_of(value), true);
  add({where.is_everywhere() ? kStore : kStoreIf, code_[value].size, value, mask, kNoVector, stream, offset});
}

void VectorBuilder::exit_if(VectorMask mask) { add(mask.is_inverted ? kExitUnlessAll : kExitIfAny, mask.value); }

Value VectorBuilder::multiply_halves(Value x, Value y, bool is_signed) {
  return add(is_signed ? pmuldq : pmuludq, x, y);
}

Value VectorBuilder::multiply(Value x, Value y) {
  if (size_of(x) == 1) {
    const Value odd_bytes = literal(bytes_from([](int index) { return index % 2 * 0xFF; }), 1);
    const Value odd = add(pmullw, add({psrlw, 1, x, kNoVector, kNoVector, 8}), add(pand, y, odd_bytes));
    return add(por, odd, add(pandn, odd_bytes, add(pmullw, x, y)));
  }
  if (size_of(x) < 8) return add_sized(pmullw, 2, x, y);
  if (has_avx512()) return add(kMultiplyLong, x, y);
  const Value crossed = add(paddq, add(pmuludq, shift(Op::kShr, x, 32), y), add(pmuludq, shift(Op::kShr, y, 32), x));
  return add(paddq, shift(Op::kShl, crossed, 32), add(pmuludq, x, y));
}

Value VectorBuilder::count_bits(Value x) {
  const int size = size_of(x);
  const Value table =
      literal(bytes_from([](int index) { return std::popcount(static_cast<unsigned>(index % kHalf)); }), size);
  const Value nibble = splat(size, 0x0F0F0F0F0F0F0F0F);
  const Value low = add(pshufb, table, add(pand, x, nibble));
  const Value by_byte = add(paddb, low, add(pshufb, table, add(pand, shift(Op::kShr, x, 4), nibble)));
  if (size == 8) return add(psadbw, by_byte, splat(size, 0));
  return add(pmaddwd, add(pmaddubsw, by_byte, splat(size, 0x01010101)), splat(size, 0x00010001));
}

Value VectorBuilder::integer(Op op, Value x, Value y) {
  const int size = size_of(x);
  switch (op) {
    case Op::kAdd: return add_sized(paddb, 1, x, y);
    case Op::kSub: return add_sized(psubb, 1, x, y);
    case Op::kMul: return multiply(x, y);
    case Op::kAnd: return add(pand, x, y);
    case Op::kOr: return add(por, x, y);
    case Op::kXor: return add(pxor, x, y);
    case Op::kNeg: return integer(Op::kSub, splat(size, 0), x);
    case Op::kMin:
    case Op::kMax:
      if (size < 8) return add_sized(op == Op::kMin ? pminsb : pmaxsb, 1, x, y);
      if (has_avx512()) return add(op == Op::kMin ? kMinLong : kMaxLong, x, y);
      return select(compare_integers(op == Op::kMin ? Condition::kLess : Condition::kGreater, y, x), y, x);
    case Op::kAbs:
      if (size < 8) return add_sized(pabsb, 1, x);
      return has_avx512() ? add(kAbsLong, x) : integer(Op::kMax, x, integer(Op::kNeg, x));
    case Op::kBitCount: return count_bits(x);
    case Op::kReverseBytes:
      return add(pshufb, x, literal(bytes_from([&](int index) { return (index % kHalf) ^ (size - 1); }), size));
    case Op::kDiv: {
      if (size != 4) return fail();
      // A quotient of ints is never so near a whole number that a double rounds to it. Overflow gives the least int.
      const Value dividend = convert(x, Type::kI32, Type::kF64);
      return add({kDoubleToInt, 4, add(divpd, dividend, convert(y, Type::kI32, Type::kF64))});
    }
    case Op::kRem: return integer(Op::kSub, x, multiply(integer(Op::kDiv, x, y), y));
    default: return fail();
  }
}

Value VectorBuilder::unsigned_extreme(Op op, Value x, Value y) {
  return add_sized(op == Op::kMin ? pminub : pmaxub, 1, x, y);
}

Value VectorBuilder::shift(Op op, Value x, int count) {
  const int size = size_of(x);
  if (count >= 8 * size) return op == Op::kSar ? shift(op, x, 8 * size - 1) : splat(size, 0);
  if (op == Op::kSar && size == 8 && has_avx512()) return add(kShiftSignedBy, x, splat(size, count));
  if (op == Op::kSar && (size == 1 || size == 8)) {
    const Value sign = splat(size, uint64_t{1} << (8 * size - 1 - count));
    return integer(Op::kSub, add(pxor, shift(Op::kShr, x, count), sign), sign);
  }
  const VectorOp of_words = op == Op::kShl ? psllw : op == Op::kShr ? psrlw : psraw;
  const Value shifted =
      add({after(of_words, std::max(log2_of(size) - 1, 0)), code_[x].size, x, kNoVector, kNoVector, count});
  return size > 1 ? shifted : add(pand, shifted, splat(1, op == Op::kShl ? 0xFF << count : 0xFF >> count));
}

Value VectorBuilder::shift_by(Op op, Value x, Value counts) {
  if (x64::cpu().avx_level < 2) return fail();
  const int size = size_of(x);
  if (op == Op::kRotateLeft)
    return add(por, shift_by(Op::kShl, x, counts), shift_by(Op::kShr, x, integer(Op::kNeg, counts)));
  if (op == Op::kSar && size == 8 && !has_avx512()) {
    const Value sign = shift_by(Op::kShr, sign_bit(size), counts);
    return integer(Op::kSub, add(pxor, shift_by(Op::kShr, x, counts), sign), sign);
  }
  return add(op == Op::kShl   ? kShiftLeftBy
             : op == Op::kShr ? kShiftRightBy
                              : kShiftSignedBy,
             x, add(pand, counts, splat(size, 8 * size - 1)));
}

// The instructions give their second operand for two zeros, or if either is NaN.
Value VectorBuilder::float_extreme(Op op, Value x, Value y) {
  const VectorOp extreme = op == Op::kMin ? minps : maxps;
  const Value one_way = add_sized(extreme, 4, x, y);
  const Value ordered = add(op == Op::kMin ? por : pand, one_way, add_sized(extreme, 4, y, x));
  const Value nan = add_sized(addps, 4, x, y);
  return select({add_sized(cmpordps, 4, x, y)}, ordered, nan);
}

Value VectorBuilder::floating(Op op, Value x, Value y, Value z) {
  switch (op) {
    case Op::kAdd: return add_sized(addps, 4, x, y);
    case Op::kSub: return add_sized(subps, 4, x, y);
    case Op::kMul: return add_sized(mulps, 4, x, y);
    case Op::kDiv: return add_sized(divps, 4, x, y);
    case Op::kSqrt: return add_sized(sqrtps, 4, x);
    case Op::kNeg: return add(pxor, x, sign_bit(size_of(x)));
    case Op::kAbs: return add(pandn, sign_bit(size_of(x)), x);
    case Op::kMin:
    case Op::kMax: return float_extreme(op, x, y);
    case Op::kFma: return add({kFma, code_[x].size, x, y, z});
    default: return fail();
  }
}

Value VectorBuilder::round(Value x, int mode) { return add({kRound, code_[x].size, x, kNoVector, kNoVector, mode}); }

VectorMask VectorBuilder::compare_integers(Condition condition, Value x, Value y) {
  const int size = size_of(x);
  const bool is_negative = (raw(condition) & 1) != 0;
  switch (static_cast<Condition>(raw(condition) & ~1)) {
    case Condition::kEqual: return {add_sized(pcmpeqb, 1, x, y), is_negative};
    case Condition::kNoCommonBits: return {add_sized(pcmpeqb, 1, add(pand, x, y), splat(size, 0)), is_negative};
    case Condition::kLess: return {add_sized(pcmpgtb, 1, y, x), is_negative};
    case Condition::kGreater: return {add_sized(pcmpgtb, 1, x, y), is_negative};
    case Condition::kBelow: std::swap(x, y); [[fallthrough]];
    case Condition::kAbove:
      if (size < 8) return {add_sized(pcmpeqb, 1, unsigned_extreme(Op::kMax, x, y), y), !is_negative};
      return {add(pcmpgtq, add(pxor, x, sign_bit(size)), add(pxor, y, sign_bit(size))), is_negative};
    default: return {fail()};
  }
}

VectorMask VectorBuilder::compare_floats(Condition condition, Value x, Value y) {
  switch (condition) {
    case Condition::kEqual:
    case Condition::kNotEqual: return {add_sized(cmpeqps, 4, x, y), condition == Condition::kNotEqual};
    case Condition::kLess:
    case Condition::kAboveOrEqual: return {add_sized(cmpltps, 4, x, y), condition != Condition::kLess};
    case Condition::kLessOrEqual:
    case Condition::kAbove: return {add_sized(cmpleps, 4, x, y), condition == Condition::kAbove};
    case Condition::kGreater:
    case Condition::kBelowOrEqual: return {add_sized(cmpltps, 4, y, x), condition != Condition::kGreater};
    default: return {add_sized(cmpleps, 4, y, x), condition == Condition::kBelow};
  }
}

Value VectorBuilder::resize(Value x, int size, bool is_signed) {
  const int from = size_of(x);
  if (size == from) return x;
  if (size > from) {
    const int first_of_size[] = {0, 3, 5};
    return add({after(is_signed ? pmovsxbw : pmovzxbw, first_of_size[log2_of(from)] + log2_of(size / from) - 1),
                static_cast<uint8_t>(size), x});
  }
  if (has_avx512()) return add({kTruncate, static_cast<uint8_t>(size), x, kNoVector, kNoVector, from});
  // Each half of the register gathers its lanes where they belong in the first.
  const int gathered = kHalf * size / from;
  const Value order = literal(bytes_from([&](int index) {
                                const int at = index % kHalf - index / kHalf * gathered;
                                return at >= 0 && at < gathered ? at / size * from + at % size : kZeroByte;
                              }),
                              from);
  const Value halves = add(pshufb, x, order);
  if (x64::cpu().avx_level < 2) return add({por, static_cast<uint8_t>(size), halves, halves});
  return add({por, static_cast<uint8_t>(size), add({kUpperHalf, static_cast<uint8_t>(size), halves}), halves});
}

Value VectorBuilder::convert(Value x, Type from, Type to) {
  if (from == Type::kI32) return to == Type::kF32 ? add(cvtdq2ps, x) : add({cvtdq2pd, 8, x});
  if (is_float(from) && is_float(to)) return to == Type::kF64 ? add({cvtps2pd, 8, x}) : add({kDoubleToFloat, 4, x});
  if (from == Type::kI64 && to == Type::kF64) {
    if (has_avx512()) return add(kLongToDouble, x);
    // The halves, the upper one biased, become the mantissas of 2^84 and 2^52. Only the last addition rounds.
    const Value high = add(pxor, shift(Op::kShr, x, 32), splat(8, 0x4530000080000000));
    const Value low = add(por, add(pand, x, splat(8, UINT32_MAX)), splat(8, 0x4330000000000000));
    return add(addpd, add(subpd, high, splat(8, 0x4530000080100000)), low);
  }
  if (to != Type::kI32) return fail();
  // The instructions give the least int for NaN and for all that is out of range.
  const Value number = add(pand, add_sized(cmpordps, 4, x, x), x);
  if (from == Type::kF64)
    return add({kDoubleToInt, 4, add(minpd, number, splat(8, std::bit_cast<uint64_t>(double{INT32_MAX})))});
  const Value is_too_great = add(cmpleps, splat(4, std::bit_cast<uint32_t>(0x1p31F)), number);
  return add(pxor, add(cvttps2dq, number), is_too_great);
}

VectorMask VectorBuilder::both(VectorMask one, VectorMask other) {
  if (one.is_everywhere() || other.is_everywhere()) return one.is_everywhere() ? other : one;
  const int size = std::max(size_of(one.value), size_of(other.value));
  const Value x = resize(one.value, size, true);
  const Value y = resize(other.value, size, true);
  if (one.is_inverted == other.is_inverted) return {add(one.is_inverted ? por : pand, x, y), one.is_inverted};
  return {one.is_inverted ? add(pandn, x, y) : add(pandn, y, x)};
}

Value VectorBuilder::select(VectorMask mask, Value chosen, Value otherwise) {
  if (mask.is_inverted) std::swap(chosen, otherwise);
  const Value bits = resize(mask.value, size_of(chosen), true);
  if (is_zero(otherwise)) return add(pand, bits, chosen);
  if (is_zero(chosen)) return add(pandn, bits, otherwise);
  if (x64::cpu().avx_level > 0) return add({kBlend, code_[chosen].size, otherwise, chosen, bits});
  return add(pxor, add(pand, add(pxor, chosen, otherwise), bits), otherwise);
}

Value VectorBuilder::sum_bytes(Value x) { return add(psadbw, add(kOnlyLanes, x), splat(1, 0)); }
Value VectorBuilder::sum_products(Value x, Value y) { return add(pmaddwd, has_avx512() ? add(kOnlyLanes, x) : x, y); }

void VectorBuilder::accumulate(Op op, Type type, uint64_t multiplier, Value value) {
  add({kAccumulate, code_[value].size, value, kNoVector, kNoVector, static_cast<int32_t>(reductions_.size())});
  reductions_.push_back({op, type, multiplier, size_of(value)});
}

VectorReduction VectorBuilder::build_reduction(const PendingReduction& pending) {
  const uint8_t size = is_wide(pending.type) ? 8 : 4;
  section_start_ = static_cast<Value>(code_.size());
  Value left = add({kLeft, size});
  const Value right = add({kRight, size});
  if (pending.multiplier != 1) left = multiply(left, add({kFactor, size}));
  code_[is_float(pending.type) ? floating(pending.op, left, right) : integer(pending.op, left, right)].use_count = 1;
  return {{section_start_, static_cast<Value>(code_.size())},
          size,
          static_cast<uint8_t>(pending.size),
          pending.op != Op::kAdd && pending.op != Op::kXor,
          pending.multiplier};
}

void VectorBuilder::count_uses(VectorSection section) {
  for (Value user = section.end; user-- > section.begin;) {
    if (!code_[user].is_needed()) continue;
    for (const Value input : {code_[user].a, code_[user].b, code_[user].c}) {
      if (input != kNoVector && code_[input].use_count++ == 0) code_[input].last_use = user;
    }
  }
}

// Counts a result together with its operands.
int VectorBuilder::most_live(VectorSection section) const {
  int most = 0;
  for (Value at = section.begin; at < section.end; ++at) {
    const auto is_live = [&](const VectorInstruction& each) { return each.op > kRight && each.last_use >= at; };
    most =
        std::max(most, 1 + static_cast<int>(std::count_if(code_.begin() + section.begin, code_.begin() + at, is_live)));
  }
  return most;
}

const VectorProgram* VectorBuilder::finish(Arena& arena, int stream_count, int direction, int most_lanes) {
  VectorProgram program{};
  program.body = {0, static_cast<Value>(code_.size())};
  program.stream_count = stream_count;
  program.direction = direction;
  std::vector<VectorReduction> reductions;
  reductions.reserve(reductions_.size());
  for (const PendingReduction& pending : reductions_) reductions.push_back(build_reduction(pending));
  if (has_failed_) return nullptr;
  count_uses({0, static_cast<Value>(code_.size())});

  int widest = 1;
  int narrowest = 8;
  for (const VectorInstruction& each : std::span(code_).first(program.body.end)) {
    if (!each.is_needed() || each.is_invariant()) continue;
    ++program.length;
    widest = std::max<int>({widest, each.size, each.resizes() ? size_of(each.a) : 0});
    if (each.op >= kLoad && each.op <= kStoreIf) narrowest = std::min<int>(narrowest, each.size);
    program.exits |= each.op == kExitIfAny || each.op == kExitUnlessAll;
    program.stores_by_loop |= each.op == kStoreIf && !has_avx512();
  }
  program.lanes = x64::cpu().vector_size() / widest;
  if (most_lanes < std::min(program.lanes, kLeastLanes)) return nullptr;
  program.lanes = std::min(program.lanes, most_lanes);
  program.masks_tail =
      has_avx512() && !program.exits &&
      std::ranges::all_of(reductions, [](const VectorReduction& each) { return each.multiplier == 1; });
  program.least_lanes = program.masks_tail ? kLeastLanes : program.lanes;
  const int fewest_lanes = std::max(kLeastLanes, std::min(program.lanes / 4, kMostLanesInLastStage));
  if (program.length <= kMaxLengthToNarrow) program.least_lanes = std::min(program.least_lanes, fewest_lanes);
  for (const VectorReduction& reduction : reductions)
    program.temporaries = std::max(program.temporaries, most_live(reduction.code));
  program.temporaries += most_live(program.body);
  const int registers = program.temporaries + static_cast<int>(reductions.size()) + VectorProgram::kReloadRegisters;
  if (program.lanes * narrowest < kLeastBytes || registers > VectorProgram::kRegisters) return nullptr;
  program.code = arena.copy<VectorInstruction>(code_);
  program.literals = arena.copy<VectorLiteral>(literals_);
  program.reductions = arena.copy<VectorReduction>(reductions);
  return arena.make<VectorProgram>(program);
}

}  // namespace hearth::opt
