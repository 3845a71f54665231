// Kernels (see copy.h) for java.lang.Math, which every tier uses. The C library's functions are within the one ulp that
// Java allows.
#pragma once

#include <cmath>

namespace hearth::kernels {

// Only the long double functions reduce a huge angle exactly enough near a multiple of pi / 2.
inline bool is_huge_angle(double x) { return std::abs(x) > 1e8; }

inline double sine(double x) { return is_huge_angle(x) ? static_cast<double>(sinl(x)) : std::sin(x); }
inline double cosine(double x) { return is_huge_angle(x) ? static_cast<double>(cosl(x)) : std::cos(x); }
inline double tangent(double x) { return is_huge_angle(x) ? static_cast<double>(tanl(x)) : std::tan(x); }
inline double logarithm(double x) { return std::log(x); }
inline double exponential(double x) { return std::exp(x); }

inline double power(double base, double exponent) {
  if (exponent == 2) return base * base;  // As optimized code has it.
  // Programs count on this being the square root to the bit, which the C library's is not.
  if (exponent == 0.5 && base > 0) return std::sqrt(base);
  // C has 1 for these.
  return std::abs(base) == 1 && !std::isfinite(exponent) ? NAN : std::pow(base, exponent);
}

}  // namespace hearth::kernels
