#include "runtime/kernels/cipher.h"

#include "runtime/kernels/x64/blocks.h"

#define CIPHER_CODE __attribute__((target("aes,pclmul,sse4.1")))

namespace hearth::kernels {
namespace {

constexpr size_t kWays = 8;  // Hides the latency of a round, or of a multiplication.
constexpr size_t kMaxRounds = 14;

template <bool kDecrypts>
class Aes {
 public:
  CIPHER_CODE explicit Aes(AesKey key) : rounds_(key.size() / 4 - 1) {
    for (size_t round = 0; round <= rounds_; ++round) {
      keys_[round] = reverse_bytes_of_ints(load_block(&key[4 * (!kDecrypts        ? round
                                                                : round < rounds_ ? round + 1
                                                                                  : 0)]));
    }
  }

  template <size_t kCount>
  [[gnu::always_inline]] CIPHER_CODE inline void transform(__m128i (&blocks)[kCount]) const {
#pragma GCC unroll 8
    for (__m128i& block : blocks) block ^= keys_[0];
    for (size_t round = 1; round < rounds_; ++round) {
#pragma GCC unroll 8
      for (__m128i& block : blocks)
        block = kDecrypts ? _mm_aesdec_si128(block, keys_[round]) : _mm_aesenc_si128(block, keys_[round]);
    }
#pragma GCC unroll 8
    for (__m128i& block : blocks) {
      block = kDecrypts ? _mm_aesdeclast_si128(block, keys_[rounds_]) : _mm_aesenclast_si128(block, keys_[rounds_]);
    }
  }

 private:
  size_t rounds_;
  __m128i keys_[kMaxRounds + 1];
};

// A mode makes the cipher's input from the next block of the message, and the result from the cipher's output.
struct Plain {
  static constexpr size_t kAtOnce = kWays;
  static __m128i input(__m128i block) { return block; }
  static __m128i result(__m128i output, __m128i /*block*/) { return output; }
};

struct ChainedEncryption {
  static constexpr size_t kAtOnce = 1;
  __m128i input(__m128i block) const { return block ^ last; }
  __m128i result(__m128i output, __m128i /*block*/) { return last = output; }
  __m128i last;
};

struct ChainedDecryption : Plain {
  __m128i result(__m128i output, __m128i block) {
    output ^= last;
    last = block;
    return output;
  }
  __m128i last;
};

struct Counting : Plain {
  CIPHER_CODE __m128i input(__m128i /*block*/) { return as_block(count++); }
  static __m128i result(__m128i output, __m128i block) { return output ^ block; }
  CIPHER_CODE static __m128i as_block(unsigned __int128 number) {
    return reverse_bytes(_mm_set_epi64x(static_cast<int64_t>(number >> 64), static_cast<int64_t>(number)));
  }
  unsigned __int128 count;
};

template <size_t kCount, class Cipher, class Mode>
[[gnu::always_inline]] CIPHER_CODE inline void run_groups(const Cipher& cipher, Mode& mode, uint8_t*& to,
                                                          const uint8_t*& from, size_t& count) {
  for (; count >= kCount; count -= kCount, to += kCount * kBlock, from += kCount * kBlock) {
    __m128i blocks[kCount];
#pragma GCC unroll 8
    for (size_t way = 0; way < kCount; ++way) blocks[way] = mode.input(load_block(from + way * kBlock));
    cipher.transform(blocks);
#pragma GCC unroll 8
    for (size_t way = 0; way < kCount; ++way)
      store_block(to + way * kBlock, mode.result(blocks[way], load_block(from + way * kBlock)));
  }
}

template <bool kDecrypts, class Mode>
CIPHER_CODE Mode run(AesKey key, Mode mode, uint8_t* to, const uint8_t* from, size_t count) {
  const Aes<kDecrypts> cipher(key);
  run_groups<Mode::kAtOnce>(cipher, mode, to, from, count);
  run_groups<1>(cipher, mode, to, from, count);
  return mode;
}

// GHASH is POLYVAL (RFC 8452, appendix A) on reversed blocks, with the subkey times x.
constexpr int64_t kReducer = static_cast<int64_t>(0xC200000000000000);

struct ProductSum {
  CIPHER_CODE void add(__m128i x, __m128i y) {
    low ^= _mm_clmulepi64_si128(x, y, 0x00);
    middle ^= _mm_clmulepi64_si128(x, y, 0x01) ^ _mm_clmulepi64_si128(x, y, 0x10);
    high ^= _mm_clmulepi64_si128(x, y, 0x11);
  }
  // Divided by x^128, 64 bits at a time.
  CIPHER_CODE __m128i reduced() const {
    const __m128i reducer = _mm_cvtsi64_si128(kReducer);
    const __m128i half_done = middle ^ _mm_shuffle_epi32(low, 0x4E) ^ _mm_clmulepi64_si128(low, reducer, 0x00);
    return high ^ _mm_shuffle_epi32(half_done, 0x4E) ^ _mm_clmulepi64_si128(half_done, reducer, 0x00);
  }

  __m128i low = {};
  __m128i middle = {};
  __m128i high = {};
};

CIPHER_CODE __m128i product(__m128i x, __m128i y) {
  ProductSum sum;
  sum.add(x, y);
  return sum.reduced();
}

__m128i from_halves(uint64_t high, uint64_t low) {
  return _mm_set_epi64x(static_cast<int64_t>(high), static_cast<int64_t>(low));
}

__m128i times_x(uint64_t high, uint64_t low) {
  const uint64_t carry = high >> 63;
  return from_halves((high << 1 | low >> 63) ^ (-carry & kReducer), low << 1 ^ carry);
}

}  // namespace

bool has_ciphers() {
  return __builtin_cpu_supports("aes") != 0 && __builtin_cpu_supports("pclmul") != 0 &&
         __builtin_cpu_supports("sse4.1") != 0;
}

void aes_encrypt(AesKey key, uint8_t* to, const uint8_t* from, size_t blocks) {
  run<false>(key, Plain(), to, from, blocks);
}
void aes_decrypt(AesKey key, uint8_t* to, const uint8_t* from, size_t blocks) {
  run<true>(key, Plain(), to, from, blocks);
}

void aes_encrypt_chained(AesKey key, uint8_t* to, const uint8_t* from, size_t blocks, uint8_t* state) {
  store_block(state, run<false>(key, ChainedEncryption{load_block(state)}, to, from, blocks).last);
}

void aes_decrypt_chained(AesKey key, uint8_t* to, const uint8_t* from, size_t blocks, uint8_t* state) {
  store_block(state, run<true>(key, ChainedDecryption{{}, load_block(state)}, to, from, blocks).last);
}

CIPHER_CODE void aes_count(AesKey key, uint8_t* to, const uint8_t* from, size_t blocks, uint8_t* state) {
  Counting mode{};
  store_block(&mode.count, reverse_bytes(load_block(state)));
  store_block(state, Counting::as_block(run<false>(key, mode, to, from, blocks).count));
}

CIPHER_CODE void ghash(uint64_t* state, uint64_t* subkey, const uint8_t* from, size_t blocks) {
  static_assert(2 + 2 * kWays <= kGhashSubkeyLength);
  const __m128i factor = times_x(subkey[0], subkey[1]);
  uint64_t* powers = subkey + 2;  // The highest first.
  __m128i hash = from_halves(state[0], state[1]);
  if (blocks >= kWays && (powers[0] | powers[1]) == 0) {
    __m128i power = factor;
    for (size_t way = kWays; way-- > 0; power = product(power, factor)) store_block(powers + 2 * way, power);
  }
  for (; blocks >= kWays; blocks -= kWays, from += kWays * kBlock) {
    ProductSum sum;
#pragma GCC unroll 8
    for (size_t way = 1; way < kWays; ++way)
      sum.add(reverse_bytes(load_block(from + way * kBlock)), load_block(powers + 2 * way));
    sum.add(hash ^ reverse_bytes(load_block(from)), load_block(powers));
    hash = sum.reduced();
  }
  for (; blocks > 0; --blocks, from += kBlock) hash = product(hash ^ reverse_bytes(load_block(from)), factor);
  state[0] = _mm_extract_epi64(hash, 1);
  state[1] = _mm_extract_epi64(hash, 0);
}

}  // namespace hearth::kernels
