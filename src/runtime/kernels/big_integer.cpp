// Works on copies in 64-bit limbs, least significant first, which takes a quarter of the multiplications. A product is
// summed column by column, so that its carries stay in registers.
#include "runtime/kernels/big_integer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>

#include "runtime/kernels/x64/accumulator.h"

namespace hearth::kernels {
namespace {

using Limbs = std::span<uint64_t>;

// Room for limbs, on the stack for numbers of the usual sizes.
class Scratch {
 public:
  explicit Scratch(size_t limbs)
      : large_(limbs > kSmall ? std::make_unique<uint64_t[]>(limbs) : nullptr),
        next_(limbs > kSmall ? large_.get() : small_.data()) {}

  Limbs take(size_t count) { return {std::exchange(next_, next_ + count), count}; }

  [[gnu::always_inline]] Limbs copy_of(std::span<const uint32_t> digits) {
    const Limbs limbs = take((digits.size() + 1) / 2);
    for (size_t i = 0; i < digits.size() / 2; ++i) {
      uint64_t pair = 0;
      std::memcpy(&pair, &digits[digits.size() - 2 * i - 2], sizeof pair);
      limbs[i] = std::rotl(pair, 32);
    }
    if (digits.size() % 2 == 1) limbs.back() = digits[0];
    return limbs;
  }

 private:
  static constexpr size_t kSmall = 512;

  std::array<uint64_t, kSmall> small_;
  std::unique_ptr<uint64_t[]> large_;
  uint64_t* next_;
};

[[gnu::always_inline]] inline void store_limb(std::span<uint32_t> digits, size_t index, uint64_t limb) {
  const uint64_t pair = std::rotl(limb, 32);
  std::memcpy(&digits[digits.size() - 2 * index - 2], &pair, sizeof pair);
}

// Adds x[i] * y[column - i] for each i from `first` up to `end`.
[[gnu::always_inline]] inline void add_column(Accumulator& sum, Limbs x, Limbs y, size_t column, size_t first,
                                              size_t end) {
  size_t i = first;
  for (; i + 1 < end; i += 2) {
    sum.add_product(x[i], y[column - i]);
    sum.add_product(x[i + 1], y[column - i - 1]);
  }
  if (i < end) sum.add_product(x[i], y[column - i]);
}

// Of a square, each product of two different limbs is computed once and doubled.
[[gnu::always_inline]] inline void add_column_of_product(Accumulator& sum, Limbs x, Limbs y, size_t column) {
  const size_t first = column < y.size() ? 0 : column - y.size() + 1;
  if (x.data() != y.data()) return add_column(sum, x, y, column, first, std::min(column + 1, x.size()));
  Accumulator half;
  add_column(half, x, x, column, first, (column + 1) / 2);
  sum.add(half);
  sum.add(half);
  if (column % 2 == 0) sum.add_product(x[column / 2], x[column / 2]);
}

// Returns the borrow.
uint64_t subtract(Limbs from, Limbs x) {
  uint64_t borrow = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    const __uint128_t difference = __uint128_t{from[i]} - x[i] - borrow;
    from[i] = static_cast<uint64_t>(difference);
    borrow = static_cast<uint64_t>(difference >> 127);
  }
  return borrow;
}

[[gnu::always_inline]] inline void multiply_digits(uint32_t* product, std::span<const uint32_t> x,
                                                   std::span<const uint32_t> y) {
  const std::span digits(product, x.size() + y.size());
  Scratch scratch(digits.size() / 2 + 2);
  const Limbs one = scratch.copy_of(x);
  const Limbs other = x.data() == y.data() && x.size() == y.size() ? one : scratch.copy_of(y);
  Accumulator sum;
#pragma GCC unroll 8
  for (size_t column = 0; column < (digits.size() + 1) / 2; ++column) {
    if (column + 1 < one.size() + other.size()) add_column_of_product(sum, one, other, column);
    if (column < digits.size() / 2) store_limb(digits, column, sum.shift_out());
  }
  if (digits.size() % 2 == 1) digits[0] = static_cast<uint32_t>(sum.low());
}

[[gnu::always_inline]] inline void multiply_modulo(uint32_t* product, const uint32_t* x, const uint32_t* y,
                                                   std::span<const uint32_t> modulus, uint64_t inverse) {
  const size_t size = modulus.size() / 2;
  Scratch scratch(4 * size);
  const Limbs n = scratch.copy_of(modulus);
  const Limbs one = scratch.copy_of({x, 2 * size});
  const Limbs other = x == y ? one : scratch.copy_of({y, 2 * size});
  // First the multiple of the modulus that clears the low half. Its limbs then give way to the result's.
  const Limbs result = scratch.take(size);
  Accumulator sum;
#pragma GCC unroll 8
  for (size_t column = 0; column < size; ++column) {
    add_column_of_product(sum, one, other, column);
    add_column(sum, result, n, column, 0, column);
    result[column] = sum.low() * inverse;
    sum.add_product(result[column], n[0]);
    sum.shift_out();
  }
#pragma GCC unroll 8
  for (size_t column = size; column < 2 * size; ++column) {
    add_column_of_product(sum, one, other, column);
    add_column(sum, result, n, column, column - size + 1, size);
    result[column - size] = sum.shift_out();
  }
  for (uint64_t overflow = sum.low();
       overflow != 0 || !std::lexicographical_compare(result.rbegin(), result.rend(), n.rbegin(), n.rend());) {
    overflow -= subtract(result, n);
  }
  for (size_t index = 0; index < size; ++index) store_limb({product, 2 * size}, index, result[index]);
}

// The size of most elliptic curves, where loops cost more than their products. Copies for it are unrolled.
constexpr size_t kCurveDigits = 8;

}  // namespace

void multiply(uint32_t* product, std::span<const uint32_t> x, std::span<const uint32_t> y) {
  if (x.size() != kCurveDigits || y.size() != kCurveDigits) return multiply_digits(product, x, y);
  multiply_digits(product, x.first(kCurveDigits), y.first(kCurveDigits));
}

void montgomery_multiply(uint32_t* product, const uint32_t* x, const uint32_t* y, std::span<const uint32_t> modulus,
                         uint64_t inverse) {
  if (modulus.size() != kCurveDigits) return multiply_modulo(product, x, y, modulus, inverse);
  multiply_modulo(product, x, y, modulus.first(kCurveDigits), inverse);
}

uint32_t multiply_add(uint32_t* sum, std::span<const uint32_t> x, uint32_t factor) {
  uint64_t carry = 0;
  for (size_t i = x.size(); i-- > 0;) {
    carry += uint64_t{x[i]} * factor + sum[i];
    sum[i] = static_cast<uint32_t>(carry);
    carry >>= 32;
  }
  return static_cast<uint32_t>(carry);
}

}  // namespace hearth::kernels
