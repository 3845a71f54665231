#pragma once

#include <cmath>

#include "runtime/kernels/math.h"

namespace hearth::kernels {

// Math.pow. Programs count on a power of one half being the square root to the bit, which libm's is not.
inline double power_or_root(double base, double exponent) {
  return exponent == 0.5 && base > 0 ? std::sqrt(base) : power(base, exponent);
}

}  // namespace hearth::kernels
