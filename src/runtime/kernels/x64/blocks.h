#pragma once

#include <immintrin.h>

#include <cstddef>

namespace hearth::kernels {

inline constexpr size_t kBlock = sizeof(__m128i);

inline __m128i load_block(const void* at) { return _mm_loadu_si128(static_cast<const __m128i*>(at)); }
inline void store_block(void* at, __m128i block) { _mm_storeu_si128(static_cast<__m128i*>(at), block); }

[[gnu::target("ssse3")]] inline __m128i reverse_bytes(__m128i block) {
  return _mm_shuffle_epi8(block, _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
}
[[gnu::target("ssse3")]] inline __m128i reverse_bytes_of_ints(__m128i block) {
  return _mm_shuffle_epi8(block, _mm_set_epi8(12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3));
}

}  // namespace hearth::kernels
