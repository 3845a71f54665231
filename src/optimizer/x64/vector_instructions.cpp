#include "optimizer/x64/vector_instructions.h"

#include "base/check.h"

namespace hearth::x64 {

using opt::VectorOp;
using Xbyak::util::k2;

constexpr uint8_t kNoInexactFlag = 8;

#define EITHER(name, ...) (has_avx() ? a_.v##name(__VA_ARGS__) : a_.name(__VA_ARGS__))
#define BY_SIZE(one, two, four, eight, ...) \
  (size == 1   ? a_.one(__VA_ARGS__)        \
   : size == 2 ? a_.two(__VA_ARGS__)        \
   : size == 4 ? a_.four(__VA_ARGS__)       \
               : a_.eight(__VA_ARGS__))

void VectorAssembler::operate(const opt::VectorInstruction& instruction, const Xmm& to, const Xmm& x, const Operand& y,
                              const Xmm& z) {
  if (to.isZMM() && operate_on_64_bytes(instruction, to, x, y, z)) return;
  const bool wide = instruction.size == 8;
  const auto number = static_cast<uint8_t>(instruction.number);
  switch (instruction.op) {
#define SPECIAL(name)
#define BINARY(name) \
  case VectorOp::name: return has_avx() ? a_.v##name(to, x, y) : (copy(to, x), a_.name(to, y));
#define COMMUTATIVE(name) BINARY(name)
#define UNARY(name) \
  case VectorOp::name: return EITHER(name, to, y);
#define WIDENING(name) UNARY(name)
#define SHIFT(name) \
  case VectorOp::name: return has_avx() ? a_.v##name(to, x, number) : (copy(to, x), a_.name(to, number));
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
    case VectorOp::kShiftSignedBy: return wide ? a_.vpsravq(to, x, y) : a_.vpsravd(to, x, y);
    case VectorOp::kTruncate: return truncate(to, x, instruction.size, number);
    case VectorOp::kMinLong: return a_.vpminsq(to, x, y);
    case VectorOp::kMaxLong: return a_.vpmaxsq(to, x, y);
    case VectorOp::kAbsLong: return a_.vpabsq(to, y);
    case VectorOp::kMultiplyLong: return a_.vpmullq(to, x, y);
    case VectorOp::kLongToDouble: return a_.vcvtqq2pd(to, y);
    default: fatal("not a single vector instruction: {}", raw(instruction.op));
  }
}

bool VectorAssembler::operate_on_64_bytes(const opt::VectorInstruction& instruction, const Xmm& to, const Xmm& x,
                                          const Operand& y, const Xmm& z) {
  constexpr uint8_t kSecondWhereThirdElseFirst = 0xD8;
  const auto rounding = static_cast<uint8_t>(instruction.number | kNoInexactFlag);
  switch (instruction.op) {
#define LOGICAL(name) \
  case VectorOp::name: a_.v##name##d(to, x, y); return true;
#define COMPARISON(name)                   \
  case VectorOp::name:                     \
    a_.v##name(k2, x, y);                  \
    from_opmask(to, k2, instruction.size); \
    return true;
    // clang-format off
    LOGICAL(pand) LOGICAL(pandn) LOGICAL(por) LOGICAL(pxor)
    COMPARISON(pcmpeqb) COMPARISON(pcmpeqw) COMPARISON(pcmpeqd) COMPARISON(pcmpeqq)
    COMPARISON(pcmpgtb) COMPARISON(pcmpgtw) COMPARISON(pcmpgtd) COMPARISON(pcmpgtq)
    COMPARISON(cmpeqps) COMPARISON(cmpltps) COMPARISON(cmpleps) COMPARISON(cmpordps)
    COMPARISON(cmpeqpd) COMPARISON(cmpltpd) COMPARISON(cmplepd) COMPARISON(cmpordpd)
    // clang-format on
#undef LOGICAL
#undef COMPARISON
                  case VectorOp::kBlend:
    copy(to, x);
    a_.vpternlogd(to, static_cast<const Xmm&>(y), z, kSecondWhereThirdElseFirst);
    return true;
    case VectorOp::kRound:
      instruction.size == 8 ? a_.vrndscalepd(to, y, rounding) : a_.vrndscaleps(to, y, rounding);
      return true;
    default: return false;
  }
}

void VectorAssembler::truncate(const Xmm& to, const Xmm& from, int to_size, int from_size) {
  if (from_size == 2) return a_.vpmovwb(to, from);
  if (from_size == 4) return to_size == 1 ? a_.vpmovdb(to, from) : a_.vpmovdw(to, from);
  to_size == 1 ? a_.vpmovqb(to, from) : to_size == 2 ? a_.vpmovqw(to, from) : a_.vpmovqd(to, from);
}

void VectorAssembler::move_lanes(const Xmm& to, const Operand& from, int size) {
  BY_SIZE(vmovdqu8, vmovdqu16, vmovdqu32, vmovdqu64, to, from);
}

void VectorAssembler::store_lanes(const Address& to, const Xmm& from, int size) {
  BY_SIZE(vmovdqu8, vmovdqu16, vmovdqu32, vmovdqu64, to, from);
}

void VectorAssembler::to_opmask(const Xbyak::Opmask& to, const Xmm& condition, int size) {
  BY_SIZE(vpmovb2m, vpmovw2m, vpmovd2m, vpmovq2m, to, condition);
}

void VectorAssembler::from_opmask(const Xmm& to, const Xbyak::Opmask& from, int size) {
  BY_SIZE(vpmovm2b, vpmovm2w, vpmovm2d, vpmovm2q, to, from);
}

void VectorAssembler::upper_half(int reg, int from, int bytes) {
  if (bytes > 32) return a_.vextracti64x4(Xbyak::Ymm(reg), Xbyak::Zmm(from), 1);
  bytes > 16 ? a_.vextracti128(Xmm(reg), Xbyak::Ymm(from), 1) : shift(VectorOp::psrldq, Xmm(reg), Xmm(from), bytes / 2);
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
  level_ >= 2 ? a_.vpbroadcastq(sized(reg, vector_size()), eight_bytes) : EITHER(movddup, Xmm(reg), eight_bytes);
}

void VectorAssembler::set_first_lane(int reg, const Reg64& value, int size) {
  size == 8 ? EITHER(movq, Xmm(reg), value) : EITHER(movd, Xmm(reg), low32(value));
}

void VectorAssembler::set_last_lane(int reg, const Reg64& value, int size, int bytes) {
  constexpr uint8_t kLowToHighAndZero = 0x08;
  constexpr uint8_t kSecondThriceThenFirst = 0x15;
  const auto distance = static_cast<uint8_t>(std::min(bytes, 16) - size);
  const Xbyak::Ymm whole(reg);
  set_first_lane(reg, value, size);
  has_avx() ? a_.vpslldq(Xmm(reg), Xmm(reg), distance) : a_.pslldq(Xmm(reg), distance);
  if (bytes > 32) return a_.vshufi64x2(Xbyak::Zmm(reg), Xbyak::Zmm(reg), Xbyak::Zmm(reg), kSecondThriceThenFirst);
  if (bytes > 16) a_.vperm2i128(whole, whole, whole, kLowToHighAndZero);
}

void VectorAssembler::broadcast(int reg, const Reg64& value, int size) {
  const Xmm low(reg);
  set_first_lane(reg, value, size);
  if (level_ >= 2)
    return BY_SIZE(vpbroadcastb, vpbroadcastw, vpbroadcastd, vpbroadcastq, sized(reg, vector_size()), low);
  if (size == 1) has_avx() ? a_.vpunpcklbw(low, low, low) : a_.punpcklbw(low, low);
  if (size <= 2) EITHER(pshuflw, low, low, 0);
  EITHER(pshufd, low, low, size == 8 ? 0x44 : 0);
}

#undef EITHER
#undef BY_SIZE

}  // namespace hearth::x64
