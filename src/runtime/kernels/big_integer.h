// Kernels (see copy.h) over BigInteger's magnitudes: 32-bit digits, the most significant first.
#pragma once

#include <cstdint>
#include <span>

namespace hearth::kernels {

// `product` has room for the digits of both factors, and may overlap them.
void multiply(uint32_t* product, std::span<const uint32_t> x, std::span<const uint32_t> y);

// x * y / 2^(32 n) modulo an odd `modulus` of n digits, where n is even and all four numbers have n digits. `inverse`
// is -1 / modulus modulo 2^64. `product` may overlap the factors.
void montgomery_multiply(uint32_t* product, const uint32_t* x, const uint32_t* y, std::span<const uint32_t> modulus,
                         uint64_t inverse);

// Adds x * factor to as many digits of `sum`, and returns the carry.
uint32_t multiply_add(uint32_t* sum, std::span<const uint32_t> x, uint32_t factor);

}  // namespace hearth::kernels
