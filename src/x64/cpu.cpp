#include "x64/cpu.h"

#include <sys/platform/x86.h>

#include <algorithm>

#include "base/options.h"

namespace hearth::x64 {
namespace {

// The C library has already run CPUID, which traps in a virtual machine and costs tens of microseconds.
CpuFeatures detect() {
  const bool has_avx512 = CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512DQ) &&
                          CPU_FEATURE_ACTIVE(AVX512VL) && CPU_FEATURE_ACTIVE(BMI2);
  const int offered = has_avx512 ? 3 : CPU_FEATURE_ACTIVE(AVX2) ? 2 : CPU_FEATURE_ACTIVE(AVX) ? 1 : 0;
  const int level = std::min(offered, options().use_avx);
  return {.avx_level = level,
          .sse41 = CPU_FEATURE_ACTIVE(SSE4_1),
          .sse42 = CPU_FEATURE_ACTIVE(SSE4_2),
          .popcnt = CPU_FEATURE_ACTIVE(POPCNT),
          .lzcnt = CPU_FEATURE_ACTIVE(LZCNT),
          .bmi = level > 0 && CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(BMI2),
          .fma = level > 0 && CPU_FEATURE_ACTIVE(FMA)};
}

}  // namespace

const CpuFeatures& cpu() {
  static const CpuFeatures features = detect();
  return features;
}

}  // namespace hearth::x64
