// A CRC is a remainder of polynomials over two elements. Here the first bit of a message is the highest term, and the
// lowest bit of a word.
#include "runtime/kernels/checksum.h"

#include <algorithm>
#include <cstring>

#include "runtime/kernels/x64/blocks.h"

#define CHECKSUM_CODE __attribute__((target("sse4.2,pclmul")))
#define WIDE_CHECKSUM_CODE __attribute__((target("sse4.2,pclmul,avx512f,vpclmulqdq")))

namespace hearth::kernels {
namespace {

constexpr uint32_t kIeee = 0xEDB88320;
constexpr uint32_t kCastagnoli = 0x82F63B78;
constexpr size_t kWays = 8;  // Hides the latency of a multiplication.

template <class Word>
Word take(std::span<const uint8_t>& bytes) {
  Word word;
  std::memcpy(&word, bytes.data(), sizeof word);
  bytes = bytes.subspan(sizeof word);
  return word;
}

// x^exponent modulo the polynomial, moved up by one as the product of reflected numbers needs.
constexpr int64_t power_of_x(uint32_t polynomial, size_t exponent) {
  uint32_t remainder = 0x80000000;
  while (exponent-- > 0) remainder = remainder >> 1 ^ ((remainder & 1) != 0 ? polynomial : 0);
  return int64_t{remainder} << 1;
}

template <uint32_t kPolynomial, size_t kBlocks>
__m128i factors_for() {
  constexpr int64_t kHigh = power_of_x(kPolynomial, 128 * kBlocks - 32);
  constexpr int64_t kLow = power_of_x(kPolynomial, 128 * kBlocks + 32);
  return _mm_set_epi64x(kHigh, kLow);
}

// What is congruent to `block` and lies over the block that is kBlocks later.
template <uint32_t kPolynomial, size_t kBlocks>
CHECKSUM_CODE __m128i carry_forward(__m128i block) {
  const __m128i factors = factors_for<kPolynomial, kBlocks>();
  return _mm_clmulepi64_si128(block, factors, 0x00) ^ _mm_clmulepi64_si128(block, factors, 0x11);
}

// Four ways of four blocks each. `sum` lies over the first block, and the result over the last that it takes.
constexpr size_t kWideStep = 16 * kBlock;
template <uint32_t kPolynomial>
WIDE_CHECKSUM_CODE __m128i fold_widely(__m128i sum, std::span<const uint8_t>& bytes) {
  const __m512i factors = _mm512_maskz_broadcast_i32x4(UINT16_MAX, factors_for<kPolynomial, kWideStep / kBlock>());
  const uint8_t* next = bytes.data();
  const uint8_t* end = next + bytes.size() / kWideStep * kWideStep;
  __m512i sums[4];
  std::memcpy(sums, next, kWideStep);
  sums[0] ^= _mm512_maskz_broadcast_i32x4(0xF, sum);
  for (next += kWideStep; next != end;) {
#pragma GCC unroll 4
    for (__m512i& each : sums) {
      each = _mm512_clmulepi64_epi128(each, factors, 0x00) ^ _mm512_clmulepi64_epi128(each, factors, 0x11) ^
             _mm512_loadu_si512(next);
      next += sizeof each;
    }
  }
  bytes = bytes.last(bytes.size() % kWideStep);
  __m128i blocks[kWideStep / kBlock];
  std::memcpy(blocks, sums, kWideStep);
  sum = _mm_setzero_si128();
  for (const __m128i block : blocks) sum = carry_forward<kPolynomial, 1>(sum) ^ block;
  return sum;
}

bool can_fold_widely() { return __builtin_cpu_supports("avx512f") != 0 && __builtin_cpu_supports("vpclmulqdq") != 0; }

// Takes all whole blocks, of which there is at least one, and gives one that has the same CRC from zero.
template <uint32_t kPolynomial>
CHECKSUM_CODE __m128i fold(uint32_t crc, std::span<const uint8_t>& bytes) {
  __m128i sum = take<__m128i>(bytes) ^ _mm_cvtsi32_si128(static_cast<int>(crc));
  if (bytes.size() >= 4 * kWideStep && can_fold_widely()) {
    sum = fold_widely<kPolynomial>(carry_forward<kPolynomial, 1>(sum), bytes);
  } else if (bytes.size() >= 2 * kWays * kBlock) {
    __m128i sums[kWays] = {sum};
#pragma GCC unroll 8
    for (size_t way = 1; way < kWays; ++way) sums[way] = take<__m128i>(bytes);
    while (bytes.size() >= kWays * kBlock) {
#pragma GCC unroll 8
      for (__m128i& each : sums) each = carry_forward<kPolynomial, kWays>(each) ^ take<__m128i>(bytes);
    }
    sum = sums[0];
#pragma GCC unroll 8
    for (size_t way = 1; way < kWays; ++way) sum = carry_forward<kPolynomial, 1>(sum) ^ sums[way];
  }
  while (bytes.size() >= kBlock) sum = carry_forward<kPolynomial, 1>(sum) ^ take<__m128i>(bytes);
  return sum;
}

// word * x^32 modulo the IEEE polynomial, by Barrett's method.
CHECKSUM_CODE uint32_t ieee_remainder(uint32_t word) {
  constexpr int64_t kReciprocal = 0x1F7011641;
  const __m128i constants = _mm_set_epi64x(int64_t{kIeee} << 1 | 1, kReciprocal);
  const __m128i quotient =
      _mm_clmulepi64_si128(_mm_cvtsi32_si128(static_cast<int>(word)), constants, 0x00) & _mm_cvtsi32_si128(-1);
  return _mm_extract_epi32(_mm_clmulepi64_si128(quotient, constants, 0x10), 1);
}

CHECKSUM_CODE uint32_t ieee_by_words(uint32_t crc, std::span<const uint8_t> bytes) {
  while (bytes.size() >= sizeof crc) crc = ieee_remainder(crc ^ take<uint32_t>(bytes));
  for (const uint8_t byte : bytes) crc = crc >> 8 ^ ieee_remainder((crc ^ byte) << 24);
  return crc;
}

CHECKSUM_CODE uint32_t castagnoli_by_words(uint32_t crc, std::span<const uint8_t> bytes) {
  while (bytes.size() >= sizeof(uint64_t)) crc = _mm_crc32_u64(crc, take<uint64_t>(bytes));
  for (const uint8_t byte : bytes) crc = _mm_crc32_u8(crc, byte);
  return crc;
}

// Three lanes side by side hide the instruction's latency, which beats folding by one block at a time.
CHECKSUM_CODE uint32_t castagnoli_by_lanes(uint32_t crc, std::span<const uint8_t>& bytes) {
  constexpr size_t kLane = 512;
  constexpr int64_t kPastLane = power_of_x(kCastagnoli, 8 * kLane - 32);
  for (; bytes.size() >= 3 * kLane; bytes = bytes.subspan(3 * kLane)) {
    uint64_t sums[] = {crc, 0, 0};
    for (size_t at = 0; at < kLane; at += sizeof(uint64_t)) {
#pragma GCC unroll 3
      for (size_t lane = 0; lane < 3; ++lane) {
        std::span rest = bytes.subspan(lane * kLane + at);
        sums[lane] = _mm_crc32_u64(sums[lane], take<uint64_t>(rest));
      }
    }
    crc = sums[0];
    for (const uint64_t later : {sums[1], sums[2]}) {
      const __m128i moved = _mm_clmulepi64_si128(_mm_cvtsi64_si128(crc), _mm_cvtsi64_si128(kPastLane), 0);
      crc = _mm_crc32_u64(0, _mm_cvtsi128_si64(moved)) ^ later;
    }
  }
  return crc;
}

template <uint32_t kPolynomial, auto kByWords, size_t kLeastToFold>
CHECKSUM_CODE uint32_t crc_of(uint32_t crc, std::span<const uint8_t> bytes) {
  if (bytes.size() >= kLeastToFold) {
    uint8_t folded[kBlock];
    store_block(folded, fold<kPolynomial>(crc, bytes));
    crc = kByWords(0, {folded, kBlock});
  }
  return kByWords(crc, bytes);
}

CHECKSUM_CODE uint64_t sum_of_ints(__m128i ints) {
  uint32_t parts[4];
  store_block(parts, ints);
  return uint64_t{parts[0]} + parts[1] + parts[2] + parts[3];
}

}  // namespace

bool has_checksums() { return __builtin_cpu_supports("sse4.2") != 0 && __builtin_cpu_supports("pclmul") != 0; }

uint32_t crc32c(uint32_t crc, std::span<const uint8_t> bytes) {
  constexpr size_t kLeastToFold = 512;
  if (bytes.size() < kLeastToFold) return castagnoli_by_words(crc, bytes);
  if (!can_fold_widely()) crc = castagnoli_by_lanes(crc, bytes);
  return crc_of<kCastagnoli, castagnoli_by_words, kLeastToFold>(crc, bytes);
}
uint32_t crc32(uint32_t crc, std::span<const uint8_t> bytes) {
  return ~crc_of<kIeee, ieee_by_words, 2 * kBlock>(~crc, bytes);
}

// The second sum gains each byte once for every byte from it to the end.
CHECKSUM_CODE uint32_t adler32(uint32_t adler, std::span<const uint8_t> bytes) {
  constexpr uint32_t kModulus = 65521;
  constexpr size_t kStep = 2 * kBlock;
  constexpr size_t kStepsBeforeOverflow = 512;
  const __m128i last_weights = _mm_set_epi8(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
  const __m128i first_weights = _mm_add_epi8(last_weights, _mm_set1_epi8(kBlock));
  const __m128i zero = _mm_setzero_si128();
  const __m128i ones = _mm_set1_epi16(1);
  uint64_t first = adler & UINT16_MAX;
  uint64_t second = adler >> 16;
  while (bytes.size() >= kStep) {
    const size_t steps = std::min(bytes.size() / kStep, kStepsBeforeOverflow);
    __m128i sums = zero;
    __m128i earlier_sums = zero;
    __m128i weighted = zero;
    for (size_t step = 0; step < steps; ++step) {
      const auto low = take<__m128i>(bytes);
      const auto high = take<__m128i>(bytes);
      earlier_sums = _mm_add_epi32(earlier_sums, sums);
      sums = _mm_add_epi32(sums, _mm_add_epi32(_mm_sad_epu8(low, zero), _mm_sad_epu8(high, zero)));
      const __m128i products =
          _mm_add_epi16(_mm_maddubs_epi16(low, first_weights), _mm_maddubs_epi16(high, last_weights));
      weighted = _mm_add_epi32(weighted, _mm_madd_epi16(products, ones));
    }
    second = (second + kStep * (first * steps + sum_of_ints(earlier_sums)) + sum_of_ints(weighted)) % kModulus;
    first = (first + sum_of_ints(sums)) % kModulus;
  }
  for (const uint8_t byte : bytes) second += first += byte;
  return second % kModulus << 16 | first % kModulus;
}

}  // namespace hearth::kernels
