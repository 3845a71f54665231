#include "runtime/kernels/digest.h"

#include <sys/platform/x86.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/kernels/x64/blocks.h"

#define SHA_CODE __attribute__((target("sha,sse4.1")))

namespace hearth::kernels {
namespace {

constexpr int kReversedInts = 0x1B;

// The last sixteen words of the schedule, in fours; four number n is at n % 4.
using Schedule = __m128i[4];

// Twenty rounds, which use one function. `earlier` is the state four rounds ago, from which e follows.
template <int kFunction>
[[gnu::always_inline]] SHA_CODE inline void sha1_rounds(__m128i& abcd, __m128i& earlier, __m128i first_e,
                                                        Schedule& words) {
#pragma GCC unroll 5
  for (int four = 5 * kFunction; four < 5 * kFunction + 5; ++four) {
    __m128i& next = words[four % 4];
    if (four >= 4)
      next = _mm_sha1msg2_epu32(_mm_sha1msg1_epu32(next, words[(four + 1) % 4]) ^ words[(four + 2) % 4],
                                words[(four + 3) % 4]);
    const __m128i with_e = four == 0 ? _mm_add_epi32(first_e, next) : _mm_sha1nexte_epu32(earlier, next);
    earlier = abcd;
    abcd = _mm_sha1rnds4_epu32(abcd, with_e, kFunction);
  }
}

}  // namespace

bool has_sha() { return CPU_FEATURE_ACTIVE(SHA) && CPU_FEATURE_ACTIVE(SSE4_1); }

SHA_CODE void sha1(uint32_t* state, const uint8_t* block) {
  const __m128i first_abcd = _mm_shuffle_epi32(load_block(state), kReversedInts);
  const __m128i first_e = _mm_set_epi32(static_cast<int>(state[4]), 0, 0, 0);
  Schedule words;
#pragma GCC unroll 4
  for (size_t four = 0; four < 4; ++four) words[four] = reverse_bytes(load_block(block + four * kBlock));
  __m128i abcd = first_abcd;
  __m128i earlier = abcd;
  sha1_rounds<0>(abcd, earlier, first_e, words);
  sha1_rounds<1>(abcd, earlier, first_e, words);
  sha1_rounds<2>(abcd, earlier, first_e, words);
  sha1_rounds<3>(abcd, earlier, first_e, words);
  store_block(state, _mm_shuffle_epi32(_mm_add_epi32(abcd, first_abcd), kReversedInts));
  state[4] = _mm_extract_epi32(_mm_sha1nexte_epu32(earlier, first_e), 3);
}

SHA_CODE void sha256(uint32_t* state, const uint8_t* block, const uint32_t* round_constants) {
  const __m128i abcd = load_block(state);
  const __m128i efgh = load_block(state + 4);
  // Named from the highest lane down.
  __m128i abef = _mm_shuffle_epi32(_mm_unpacklo_epi64(abcd, efgh), kReversedInts);
  __m128i cdgh = _mm_shuffle_epi32(_mm_unpackhi_epi64(abcd, efgh), kReversedInts);
  Schedule words;
#pragma GCC unroll 16
  for (size_t four = 0; four < 16; ++four) {
    __m128i& next = words[four % 4];
    if (four < 4) {
      next = reverse_bytes_of_ints(load_block(block + four * kBlock));
    } else {
      const __m128i last = words[(four + 3) % 4];
      const __m128i seven_back = _mm_alignr_epi8(last, words[(four + 2) % 4], 4);
      next = _mm_sha256msg2_epu32(_mm_add_epi32(_mm_sha256msg1_epu32(next, words[(four + 1) % 4]), seven_back), last);
    }
    const __m128i addends = _mm_add_epi32(next, load_block(round_constants + 4 * four));
    cdgh = _mm_sha256rnds2_epu32(cdgh, abef, addends);
    abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_unpackhi_epi64(addends, addends));
  }
  abef = _mm_shuffle_epi32(abef, kReversedInts);
  cdgh = _mm_shuffle_epi32(cdgh, kReversedInts);
  store_block(state, _mm_add_epi32(abcd, _mm_unpacklo_epi64(abef, cdgh)));
  store_block(state + 4, _mm_add_epi32(efgh, _mm_unpackhi_epi64(abef, cdgh)));
}

// Instead of moving along in each round, the working variables are renamed.
[[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]] void sha512(uint64_t* state, const uint8_t* block,
                                                                                  const uint64_t* round_constants) {
  using std::rotr;
  // The schedule is made two words at a time in vector registers, sixteen rounds ahead of the scalar ones.
  using Pair = uint64_t __attribute__((vector_size(16)));
  Pair words[8];
  uint64_t addends[16];
  uint64_t variables[8];
  const auto turn = [](Pair x, int bits) { return x >> bits | x << (64 - bits); };
  const auto publish = [&](size_t pair, size_t first) {
    Pair constants;
    std::memcpy(&constants, round_constants + first + 2 * pair, sizeof constants);
    constants += words[pair];
    std::memcpy(addends + 2 * pair, &constants, sizeof constants);
    asm("" : "+m"(addends));  // A load is cheaper than taking the vector apart.
  };
#pragma GCC unroll 8
  for (size_t pair = 0; pair < 8; ++pair) {
    uint64_t raw[2];
    std::memcpy(raw, block + sizeof raw * pair, sizeof raw);
    words[pair] = Pair{std::byteswap(raw[0]), std::byteswap(raw[1])};
    publish(pair, 0);
  }
  std::copy_n(state, 8, variables);
  for (size_t first = 0; first < 80; first += 16) {
#pragma GCC unroll 16
    for (size_t round = 0; round < 16; ++round) {
      const uint64_t addend = addends[round];
      if (round % 2 == 1 && first < 64) {
        const auto back = [&](size_t pairs) { return words[(round / 2 + pairs) % 8]; };
        const Pair x = __builtin_shufflevector(back(0), back(1), 1, 2);
        const Pair y = back(7);
        words[round / 2] += (turn(x, 1) ^ turn(x, 8) ^ x >> 7) + __builtin_shufflevector(back(4), back(5), 1, 2) +
                            (turn(y, 19) ^ turn(y, 61) ^ y >> 6);
        publish(round / 2, first + 16);
      }
      const auto variable = [&](char name) -> uint64_t& { return variables[(name - 'a' + 16 - round) % 8]; };
      const uint64_t a = variable('a');
      const uint64_t b = variable('b');
      const uint64_t e = variable('e');
      const uint64_t choice = variable('g') ^ (e & (variable('f') ^ variable('g')));
      const uint64_t sum = variable('h') + addend + choice + (rotr(e, 14) ^ rotr(e, 18) ^ rotr(e, 41));
      variable('d') += sum;
      variable('h') = sum + (b ^ ((a ^ b) & (b ^ variable('c')))) + (rotr(a, 28) ^ rotr(a, 34) ^ rotr(a, 39));
    }
  }
#pragma GCC unroll 8
  for (size_t index = 0; index < 8; ++index) state[index] += variables[index];
}

}  // namespace hearth::kernels
