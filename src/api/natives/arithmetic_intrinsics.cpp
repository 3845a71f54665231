// BigInteger's inner loops, and Math's elementary functions.
#include "api/natives/array_ranges.h"
#include "api/natives/native_table.h"
#include "runtime/allocation.h"
#include "runtime/kernels/big_integer.h"
#include "runtime/kernels/math.h"

namespace hearth {
namespace {

Result<std::span<uint32_t>> digits(Mutator& m, Ref array, int64_t count) {
  return checked_range<uint32_t>(m, array, 0, count);
}

Result<Ref> multiply(Mutator& m, Handle x, int32_t x_length, Handle y, int32_t y_length, Ref product) {
  const int32_t length = x_length + y_length;
  if (product.is_null() || product.length() < length) {
    product = TRY(allocate_array(m, primitive_array_class(BasicType::kInt), length));
  }
  const std::span<uint32_t> one = TRY(digits(m, *x, x_length));
  const std::span<uint32_t> other = TRY(digits(m, *y, y_length));
  kernels::multiply(product.elements<uint32_t>().data(), one, other);
  return product;
}

Result<Ref> square(Mutator& m, Handle x, int32_t length, Ref product) {
  return multiply(m, x, length, x, length, product);
}

Result<Ref> montgomery_multiply(Mutator& m, Ref x, Ref y, Ref modulus, int32_t length, uint64_t inverse, Ref product) {
  for (const Ref array : {x, y, product}) TRY(digits(m, array, length));
  kernels::montgomery_multiply(product.elements<uint32_t>().data(), x.elements<uint32_t>().data(),
                               y.elements<uint32_t>().data(), TRY(digits(m, modulus, length)), inverse);
  return product;
}

Result<Ref> montgomery_square(Mutator& m, Ref x, Ref modulus, int32_t length, uint64_t inverse, Ref product) {
  return montgomery_multiply(m, x, x, modulus, length, inverse, product);
}

// `offset` counts from the least significant end of `sum`.
Result<uint32_t> multiply_add(Mutator& m, Ref sum, Ref x, int32_t offset, int32_t length, uint32_t factor) {
  const std::span<uint32_t> to = TRY(checked_range<uint32_t>(m, sum, sum.length() - offset - length, length));
  return kernels::multiply_add(to.data(), TRY(digits(m, x, length)), factor);
}

template <double (*kFunction)(double)>
double elementary(Mutator& /*m*/, double x) {
  return kFunction(x);
}

double power(Mutator& /*m*/, double base, double exponent) { return kernels::power(base, exponent); }

constexpr std::string_view kMath = "java/lang/Math";
constexpr std::string_view kBigInteger = "java/math/BigInteger";

constexpr std::array kNatives = {
    native<elementary<kernels::sine>>(kMath, "sin", "(D)D"),
    native<elementary<kernels::cosine>>(kMath, "cos", "(D)D"),
    native<elementary<kernels::tangent>>(kMath, "tan", "(D)D"),
    native<elementary<kernels::logarithm>>(kMath, "log", "(D)D"),
    native<elementary<kernels::exponential>>(kMath, "exp", "(D)D"),
    native<power>(kMath, "pow", "(DD)D"),
    native<multiply>(kBigInteger, "implMultiplyToLen", "([II[II[I)[I"),
    native<square>(kBigInteger, "implSquareToLen", "([II[II)[I"),
    native<montgomery_multiply>(kBigInteger, "implMontgomeryMultiply", "([I[I[IIJ[I)[I"),
    native<montgomery_square>(kBigInteger, "implMontgomerySquare", "([I[IIJ[I)[I"),
    native<multiply_add>(kBigInteger, "implMulAdd", "([I[IIII)I"),
};

}  // namespace

NativeTable arithmetic_intrinsics() { return kNatives; }

}  // namespace hearth
