// Four groups at a time, one in each int.
#include "runtime/kernels/base64.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/kernels/x64/blocks.h"

#define BASE64_CODE __attribute__((target("ssse3")))

namespace hearth::kernels {
namespace {

constexpr size_t kGroups = 4;
constexpr size_t kGroupsForWholeBlock = 6;  // Have at least a block of bytes.

__m128i bytes_of(int value) { return _mm_set1_epi8(static_cast<char>(value)); }
char digit_62(bool for_url) { return for_url ? '-' : '+'; }
char digit_63(bool for_url) { return for_url ? '_' : '/'; }

// Of the first twelve bytes.
BASE64_CODE __m128i encode(__m128i bytes, bool for_url) {
  // Each short gets the two bytes, as a big-endian number, that two of the digits come from.
  const __m128i pairs = _mm_shuffle_epi8(bytes, _mm_setr_epi8(1, 0, 2, 1, 4, 3, 5, 4, 7, 6, 8, 7, 10, 9, 11, 10));
  const __m128i values = _mm_mulhi_epu16(pairs & _mm_set1_epi32(0x0FC0FC00), _mm_set1_epi32(0x04000040)) |
                         _mm_mullo_epi16(pairs & _mm_set1_epi32(0x003F03F0), _mm_set1_epi32(0x01000010));
  // 0 for a capital, 1 for a small letter, and then one for each other digit.
  const __m128i kinds = _mm_sub_epi8(_mm_subs_epu8(values, bytes_of(51)), _mm_cmpgt_epi8(values, bytes_of(25)));
  constexpr char kToNumeral = '0' - 52;
  const __m128i distances =
      _mm_setr_epi8('A', 'a' - 26, kToNumeral, kToNumeral, kToNumeral, kToNumeral, kToNumeral, kToNumeral, kToNumeral,
                    kToNumeral, kToNumeral, kToNumeral, static_cast<char>(digit_62(for_url) - 62),
                    static_cast<char>(digit_63(for_url) - 63), 0, 0);
  return _mm_add_epi8(values, _mm_shuffle_epi8(distances, kinds));
}

// Leaves twelve bytes in `block`, and returns the number of groups that they are right for.
[[gnu::always_inline]] BASE64_CODE inline size_t decode(__m128i& block, bool for_url) {
  __m128i distances = _mm_setzero_si128();
  const auto take_range = [&](int first, int count, int value) {
    const __m128i is_inside =
        _mm_cmplt_epi8(_mm_add_epi8(block, bytes_of(INT8_MIN - first)), bytes_of(INT8_MIN + count));
    distances |= is_inside & bytes_of(value - first);
  };
  take_range('A', 26, 0);
  take_range('a', 26, 26);
  take_range('0', 10, 52);
  take_range(digit_62(for_url), 1, 62);
  take_range(digit_63(for_url), 1, 63);
  // No digit stands for its own code.
  const auto others = static_cast<uint16_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(distances, _mm_setzero_si128())));
  const __m128i pairs = _mm_maddubs_epi16(_mm_add_epi8(block, distances), _mm_set1_epi16(0x0140));
  block = _mm_shuffle_epi8(_mm_madd_epi16(pairs, _mm_set1_epi32(0x00011000)),
                           _mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, 0, 0, 0, 0));
  return std::countr_zero(others) / 4;
}

}  // namespace

bool has_base64() { return __builtin_cpu_supports("ssse3") != 0; }

BASE64_CODE void encode_base64(uint8_t* to, const uint8_t* from, size_t groups, bool for_url) {
  size_t done = 0;
  for (; done + kGroupsForWholeBlock <= groups; done += kGroups)
    store_block(to + 4 * done, encode(load_block(from + 3 * done), for_url));
  for (; done < groups; ++done) {
    const uint8_t* bytes = from + 3 * done;
    _mm_storeu_si32(to + 4 * done, encode(_mm_cvtsi32_si128(bytes[0] | bytes[1] << 8 | bytes[2] << 16), for_url));
  }
}

BASE64_CODE size_t decode_base64(uint8_t* to, const uint8_t* from, size_t groups, bool for_url) {
  size_t done = 0;
  for (; done + kGroups <= groups; done += kGroups) {
    __m128i block = load_block(from + 4 * done);
    if (decode(block, for_url) != kGroups) break;
    _mm_storeu_si64(to + 3 * done, block);
    _mm_storeu_si32(to + 3 * done + 8, _mm_unpackhi_epi64(block, block));
  }
  for (; done < groups; ++done) {
    __m128i block = _mm_loadu_si32(from + 4 * done);
    if (decode(block, for_url) == 0) break;
    const int bytes = _mm_cvtsi128_si32(block);
    std::memcpy(to + 3 * done, &bytes, 3);
  }
  return done;
}

}  // namespace hearth::kernels
