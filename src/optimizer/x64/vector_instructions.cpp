#include "optimizer/x64/vector_instructions.h"

#include "base/check.h"

namespace hearth::x64 {

using opt::VectorOp;

#define EITHER(name, ...) (has_avx() ? a_.v##name(__VA_ARGS__) : a_.name(__VA_ARGS__))

void VectorAssembler::operate(const opt::VectorInstruction& instruction, const Xmm& to, const Xmm& x, const Operand& y,
                              const Xmm& z) {
  constexpr uint8_t kNoInexactFlag = 8;
  const bool wide = instruction.size == 8;
  const auto number = static_cast<uint8_t>(instruction.number);
  switch (instruction.op) {
#define BINARY(name)   \
  case VectorOp::name: \
    return has_avx() ? a_.v##name(to, x, y) : (copy(to, x), a_.name(to, y));
#define COMMUTATIVE(name) BINARY(name)
#define UNARY(name)    \
  case VectorOp::name: \
    return EITHER(name, to, y);
#define WIDENING(name) UNARY(name)
#define SHIFT(name)    \
  case VectorOp::name: \
    return has_avx() ? a_.v##name(to, x, number) : (copy(to, x), a_.name(to, number));
#include "optimizer/x64/vector_ops.def"
    case VectorOp::kUpperHalf: return x.isYMM() ? a_.vextracti128(to, Xbyak::Ymm(x.getIdx()), 1) : clear(to.getIdx());
    case VectorOp::kBlend: return a_.vpblendvb(to, x, y, z);
    case VectorOp::kFma:
      copy(to, x);
      return wide ? a_.vfmadd213pd(to, static_cast<const Xmm&>(y), z)
                  : a_.vfmadd213ps(to, static_cast<const Xmm&>(y), z);
    case VectorOp::kRound:
      return wide ? EITHER(roundpd, to, y, number | kNoInexactFlag) : EITHER(roundps, to, y, number | kNoInexactFlag);
    case VectorOp::kDoubleToFloat: return EITHER(cvtpd2ps, to, y);
    case VectorOp::kDoubleToInt: return EITHER(cvttpd2dq, to, y);
    case VectorOp::kShiftLeftBy: return wide ? a_.vpsllvq(to, x, y) : a_.vpsllvd(to, x, y);
    case VectorOp::kShiftRightBy: return wide ? a_.vpsrlvq(to, x, y) : a_.vpsrlvd(to, x, y);
    case VectorOp::kShiftSignedBy: return a_.vpsravd(to, x, y);
    default: fatal("not a single vector instruction: {}", raw(instruction.op));
  }
}

void VectorAssembler::copy(const Xmm& to, const Xmm& from) {
  if (to.getIdx() != from.getIdx()) EITHER(movaps, to, from);
}

void VectorAssembler::load(int reg, const Address& from, int bytes) {
  const Xmm to = sized(reg, bytes);
  bytes == 4 ? EITHER(movd, to, from) : bytes == 8 ? EITHER(movq, to, from) : EITHER(movups, to, from);
}

void VectorAssembler::store(const Address& to, int reg, int bytes) {
  const Xmm from = sized(reg, bytes);
  bytes == 4 ? EITHER(movd, to, from) : bytes == 8 ? EITHER(movq, to, from) : EITHER(movups, to, from);
}

void VectorAssembler::load_repeated(int reg, const Address& eight_bytes) {
  level_ >= 2 ? a_.vpbroadcastq(Xbyak::Ymm(reg), eight_bytes) : EITHER(movddup, Xmm(reg), eight_bytes);
}

void VectorAssembler::set_first_lane(int reg, const Reg64& value, int size) {
  size == 8 ? EITHER(movq, Xmm(reg), value) : EITHER(movd, Xmm(reg), low32(value));
}

void VectorAssembler::set_last_lane(int reg, const Reg64& value, int size, int bytes) {
  constexpr uint8_t kLowToHighAndZero = 0x08;
  const auto distance = static_cast<uint8_t>(std::min(bytes, 16) - size);
  const Xbyak::Ymm whole(reg);
  set_first_lane(reg, value, size);
  has_avx() ? a_.vpslldq(Xmm(reg), Xmm(reg), distance) : a_.pslldq(Xmm(reg), distance);
  if (bytes > 16) a_.vperm2i128(whole, whole, whole, kLowToHighAndZero);
}

void VectorAssembler::broadcast(int reg, const Reg64& value, int size) {
  const Xmm low(reg);
  const Xbyak::Ymm whole(reg);
  set_first_lane(reg, value, size);
  if (level_ >= 2) {
    if (size <= 2) return size == 1 ? a_.vpbroadcastb(whole, low) : a_.vpbroadcastw(whole, low);
    return size == 4 ? a_.vpbroadcastd(whole, low) : a_.vpbroadcastq(whole, low);
  }
  if (size == 1) has_avx() ? a_.vpunpcklbw(low, low, low) : a_.punpcklbw(low, low);
  if (size <= 2) EITHER(pshuflw, low, low, 0);
  EITHER(pshufd, low, low, size == 8 ? 0x44 : 0);
}

#undef EITHER

}  // namespace hearth::x64
