// Works on copies in 64-bit limbs, least significant first, which takes a quarter of the multiplications.
#include "runtime/kernels/big_integer.h"

#include <algorithm>
#include <array>
#include <vector>

namespace hearth::kernels {
namespace {

using Limbs = std::span<uint64_t>;
using Wide = __uint128_t;

// Room for limbs, on the stack for numbers of the usual sizes.
class Scratch {
 public:
  explicit Scratch(size_t limbs)
      : large_(limbs > kSmall ? limbs : 0), next_(limbs > kSmall ? large_.data() : small_.data()) {}

  Limbs zeros(size_t count) {
    next_ = std::fill_n(next_, count, 0);
    return {next_ - count, count};
  }

  Limbs copy_of(std::span<const uint32_t> digits) {
    uint64_t* first = next_;
    size_t left = digits.size();
    for (; left >= 2; left -= 2) *next_++ = uint64_t{digits[left - 2]} << 32 | digits[left - 1];
    if (left == 1) *next_++ = digits[0];
    return {first, next_};
  }

 private:
  static constexpr size_t kSmall = 512;

  std::array<uint64_t, kSmall> small_;
  std::vector<uint64_t> large_;
  uint64_t* next_;
};

void store_digits(std::span<uint32_t> digits, Limbs limbs) {
  for (size_t i = 0; i < digits.size(); ++i) {
    digits[digits.size() - 1 - i] = static_cast<uint32_t>(limbs[i / 2] >> (i % 2 * 32));
  }
}

// Adds x * factor to as many limbs of `sum`, and returns the carry.
uint64_t add_row(uint64_t* sum, Limbs x, uint64_t factor) {
  uint64_t carry = 0;
#pragma GCC unroll 4
  for (const uint64_t limb : x) {
    const Wide product = Wide{limb} * factor;
    auto low = static_cast<uint64_t>(product);
    auto high = static_cast<uint64_t>(product >> 64);
    high += __builtin_add_overflow(low, *sum, &low) ? 1 : 0;
    high += __builtin_add_overflow(low, carry, &low) ? 1 : 0;
    *sum++ = low;
    carry = high;
  }
  return carry;
}

// Each product of two different limbs is computed once and doubled.
void square_limbs(Limbs product, Limbs x) {
  for (size_t i = 0; i < x.size(); ++i) product[x.size() + i] = add_row(&product[2 * i + 1], x.subspan(i + 1), x[i]);
  Wide carry = 0;
  for (size_t i = 0; i < product.size(); ++i) {
    const Wide square = Wide{x[i / 2]} * x[i / 2];
    carry += 2 * Wide{product[i]} + static_cast<uint64_t>(i % 2 == 0 ? square : square >> 64);
    product[i] = static_cast<uint64_t>(carry);
    carry >>= 64;
  }
}

Limbs product_of(Scratch& scratch, std::span<const uint32_t> x, std::span<const uint32_t> y) {
  if (x.size() < y.size()) std::swap(x, y);
  const Limbs longer = scratch.copy_of(x);
  const bool is_square = x.data() == y.data() && x.size() == y.size();
  const Limbs shorter = is_square ? longer : scratch.copy_of(y);
  const Limbs product = scratch.zeros(longer.size() + shorter.size());
  if (is_square) {
    square_limbs(product, longer);
  } else {
    for (size_t i = 0; i < shorter.size(); ++i) product[longer.size() + i] = add_row(&product[i], longer, shorter[i]);
  }
  return product;
}

// Returns the borrow.
uint64_t subtract(Limbs from, Limbs x) {
  uint64_t borrow = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    const Wide difference = Wide{from[i]} - x[i] - borrow;
    from[i] = static_cast<uint64_t>(difference);
    borrow = static_cast<uint64_t>(difference >> 127);
  }
  return borrow;
}

}  // namespace

void multiply(uint32_t* product, std::span<const uint32_t> x, std::span<const uint32_t> y) {
  const size_t digits = x.size() + y.size();
  Scratch scratch(digits + 2);
  store_digits({product, digits}, product_of(scratch, x, y));
}

void montgomery_multiply(uint32_t* product, const uint32_t* x, const uint32_t* y, std::span<const uint32_t> modulus,
                         uint64_t inverse) {
  const size_t digits = modulus.size();
  Scratch scratch(5 * digits / 2);
  const Limbs n = scratch.copy_of(modulus);
  const Limbs sum = product_of(scratch, {x, digits}, {y, digits});
  uint64_t overflow = 0;
  for (size_t i = 0; i < n.size(); ++i) {
    const Wide top = Wide{add_row(&sum[i], n, sum[i] * inverse)} + sum[n.size() + i] + overflow;
    sum[n.size() + i] = static_cast<uint64_t>(top);
    overflow = static_cast<uint64_t>(top >> 64);
  }
  const Limbs result = sum.last(n.size());
  while (overflow != 0 || !std::lexicographical_compare(result.rbegin(), result.rend(), n.rbegin(), n.rend())) {
    overflow -= subtract(result, n);
  }
  store_digits({product, digits}, result);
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
