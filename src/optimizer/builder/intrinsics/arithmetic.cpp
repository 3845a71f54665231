#include "model/slot.h"
#include "optimizer/builder/intrinsics/table.h"
#include "runtime/kernels/math.h"
#include "x64/cpu.h"

namespace hearth::opt {
namespace {

using Call = IntrinsicCall;

template <Op kOp, bool x64::CpuFeatures::* kFeature = nullptr, int kValue = 0>
Built operation(const Call& call) {
  if (kFeature != nullptr && !(x64::cpu().*kFeature)) return std::nullopt;
  Node* node = call.graph.make(kOp, call.result_type(), call.arguments);
  node->value = kValue;
  return call.builder.add(node);
}

template <double (*kFunction)(double)>
Slot on_bits(Slot x) {
  return to_slot(kFunction(from_slot<double>(x)));
}

template <double (*kFunction)(double)>
Built elementary(const Call& call) {
  return call.kernel<on_bits<kFunction>>("elementary", kWritesNothing, {call[0]});
}

Slot power_on_bits(Slot base, Slot exponent) {
  return to_slot(kernels::power(from_slot<double>(base), from_slot<double>(exponent)));
}

Built power(const Call& call) {
  const bool is_square = base_of(call[1]) == call.graph.constant(Type::kF64, static_cast<int64_t>(to_slot(2.0)));
  return is_square ? call.op(Op::kMul, call[0], call[0])
                   : call.kernel<power_on_bits>("power", kWritesNothing, {call[0], call[1]});
}

}  // namespace

void add_arithmetic_intrinsics(IntrinsicTable& table) {
  using Cpu = x64::CpuFeatures;
  const auto math = {std::string_view("java/lang/Math"), std::string_view("java/lang/StrictMath")};
  table.add(math, "min", operation<Op::kMin>);
  table.add(math, "max", operation<Op::kMax>);
  table.add(math, "abs", operation<Op::kAbs>);
  table.add(math, "sqrt", operation<Op::kSqrt>);
  table.add(math, "rint", operation<Op::kRound, &Cpu::sse41, 0>);
  table.add(math, "floor", operation<Op::kRound, &Cpu::sse41, 1>);
  table.add(math, "ceil", operation<Op::kRound, &Cpu::sse41, 2>);
  table.add(math, "fma", operation<Op::kFma, &Cpu::fma>);
  table.add(math, "multiplyHigh", operation<Op::kMulHigh>);
  const auto integers = {std::string_view("java/lang/Integer"), std::string_view("java/lang/Long")};
  table.add(integers, "bitCount", operation<Op::kBitCount, &Cpu::popcnt>);
  table.add(integers, "numberOfLeadingZeros", operation<Op::kLeadingZeros, &Cpu::lzcnt>);
  table.add(integers, "numberOfTrailingZeros", operation<Op::kTrailingZeros, &Cpu::bmi>);
  table.add(integers, "reverseBytes", operation<Op::kReverseBytes>);
  table.add({"java/lang/Float"}, "floatToRawIntBits", operation<Op::kBitcast>);
  table.add({"java/lang/Float"}, "intBitsToFloat", operation<Op::kBitcast>);
  table.add({"java/lang/Double"}, "doubleToRawLongBits", operation<Op::kBitcast>);
  table.add({"java/lang/Double"}, "longBitsToDouble", operation<Op::kBitcast>);
  table.add({"java/lang/Math"}, "sin", elementary<kernels::sine>);
  table.add({"java/lang/Math"}, "cos", elementary<kernels::cosine>);
  table.add({"java/lang/Math"}, "tan", elementary<kernels::tangent>);
  table.add({"java/lang/Math"}, "log", elementary<kernels::logarithm>);
  table.add({"java/lang/Math"}, "exp", elementary<kernels::exponential>);
  table.add({"java/lang/Math"}, "pow", power);
}

}  // namespace hearth::opt
