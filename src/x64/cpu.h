#pragma once

namespace hearth::x64 {

// What generated code may use: what the processor and the kernel offer, capped by -XX:UseAVX.
struct CpuFeatures {
  int avx_level;  // 0 SSE, 1 AVX, 2 AVX2, 3 AVX-512 (F, BW, DQ and VL).
  bool sse41;
  bool sse42;
  bool popcnt;
  bool lzcnt;
  bool bmi;  // BMI1 and BMI2.
  bool fma;

  int vector_size() const { return avx_level >= 3 ? 64 : avx_level == 2 ? 32 : 16; }
};

const CpuFeatures& cpu();

}  // namespace hearth::x64
