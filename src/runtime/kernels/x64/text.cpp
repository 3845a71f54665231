// In SSE2, which every x86-64 has. A last partial block is handled by overlapping it with the one before.
#include "runtime/kernels/text.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/kernels/x64/blocks.h"

namespace hearth::kernels {
namespace {

uint32_t sign_bits(__m128i block) { return static_cast<uint32_t>(_mm_movemask_epi8(block)); }

// For one to two words' worth of bytes.
template <class Word>
size_t mismatch_of_words(const uint8_t* one, const uint8_t* other, size_t bytes) {
  for (const size_t at : {size_t{0}, bytes - sizeof(Word)}) {
    Word a = 0;
    Word b = 0;
    std::memcpy(&a, one + at, sizeof a);
    std::memcpy(&b, other + at, sizeof b);
    if (a != b) return at + std::countr_zero(static_cast<Word>(a ^ b)) / 8;
  }
  return bytes;
}

// One bit for each character of the block that equals `wanted`, at the position of its first byte.
template <class Char>
uint32_t matches(const Char* at, Char wanted) {
  if constexpr (sizeof(Char) == 1) {
    return sign_bits(_mm_cmpeq_epi8(load_block(at), _mm_set1_epi8(static_cast<char>(wanted))));
  } else {
    return sign_bits(_mm_cmpeq_epi16(load_block(at), _mm_set1_epi16(static_cast<int16_t>(wanted)))) & 0x5555;
  }
}

}  // namespace

size_t mismatch(const void* one, const void* other, size_t bytes) {
  const auto* a = static_cast<const uint8_t*>(one);
  const auto* b = static_cast<const uint8_t*>(other);
  if (bytes < kBlock) {
    if (bytes >= 8) return mismatch_of_words<uint64_t>(a, b, bytes);
    if (bytes >= 4) return mismatch_of_words<uint32_t>(a, b, bytes);
    if (bytes >= 2) return mismatch_of_words<uint16_t>(a, b, bytes);
    return bytes == 1 && *a == *b ? 1 : 0;
  }
  const auto equal_bytes = [&](size_t at) { return _mm_cmpeq_epi8(load_block(a + at), load_block(b + at)); };
  size_t at = 0;
  for (; at + 4 * kBlock < bytes; at += 4 * kBlock) {
    const __m128i all =
        equal_bytes(at) & equal_bytes(at + kBlock) & equal_bytes(at + 2 * kBlock) & equal_bytes(at + 3 * kBlock);
    if (sign_bits(all) != 0xffff) break;
  }
  for (; at < bytes; at += kBlock) {
    at = std::min(at, bytes - kBlock);
    const uint32_t equal = sign_bits(equal_bytes(at));
    if (equal != 0xffff) return at + std::countr_one(equal);
  }
  return bytes;
}

size_t mismatch_in_arrays(const void* one, const void* other, size_t bytes) {
  const auto* a = static_cast<const uint8_t*>(one);
  const auto* b = static_cast<const uint8_t*>(other);
  const size_t same = std::countr_one(sign_bits(_mm_cmpeq_epi8(load_block(a), load_block(b))));
  if (same < kBlock || bytes <= kBlock) return std::min(same, bytes);
  return mismatch(a, b, bytes);
}

size_t find_in_array(const uint8_t* text, size_t bytes, uint8_t wanted) {
  const size_t first = std::countr_zero(matches(text, wanted) | 1U << kBlock);
  if (first < kBlock || bytes <= kBlock) return std::min(first, bytes);
  return kBlock + find<uint8_t, uint8_t>({text + kBlock, bytes - kBlock}, {&wanted, 1});
}

// Only where the first and the last character both match is the rest compared.
template <class Char, class NeedleChar>
size_t find(std::span<const Char> text, std::span<const NeedleChar> needle) {
  constexpr size_t kLanes = kBlock / sizeof(Char);
  if (needle.size() > text.size()) return text.size();
  if (sizeof(Char) == 1 && needle.size() == 1) {
    const auto* found = static_cast<const Char*>(std::memchr(text.data(), needle[0], text.size()));
    return found == nullptr ? text.size() : found - text.data();
  }
  const size_t starts = text.size() - needle.size() + 1;
  const size_t last = needle.size() - 1;
  const auto occurs_at = [&](size_t at) {
    for (size_t i = 0; i < needle.size(); ++i) {
      if (text[at + i] != needle[i]) return false;
    }
    return true;
  };
  if (starts < kLanes) {
    for (size_t at = 0; at < starts; ++at) {
      if (occurs_at(at)) return at;
    }
    return text.size();
  }
  for (size_t at = 0; at < starts; at += kLanes) {
    at = std::min(at, starts - kLanes);
    uint32_t candidates = matches<Char>(&text[at], needle[0]) & matches<Char>(&text[at + last], needle[last]);
    for (; candidates != 0; candidates &= candidates - 1) {
      const size_t start = at + std::countr_zero(candidates) / sizeof(Char);
      if (occurs_at(start)) return start;
    }
  }
  return text.size();
}

template size_t find(std::span<const uint8_t>, std::span<const uint8_t>);
template size_t find(std::span<const uint16_t>, std::span<const uint8_t>);
template size_t find(std::span<const uint16_t>, std::span<const uint16_t>);

void inflate(uint16_t* to, std::span<const uint8_t> from) {
  if (from.size() < kBlock) {
    std::ranges::copy(from, to);
    return;
  }
  for (size_t at = 0; at < from.size(); at += kBlock) {
    at = std::min(at, from.size() - kBlock);
    const __m128i block = load_block(&from[at]);
    store_block(to + at, _mm_unpacklo_epi8(block, _mm_setzero_si128()));
    store_block(to + at + kBlock / 2, _mm_unpackhi_epi8(block, _mm_setzero_si128()));
  }
}

size_t narrow(uint8_t* to, std::span<const uint16_t> from, uint16_t highest) {
  const __m128i banned_bits = _mm_set1_epi16(static_cast<int16_t>(~highest));
  size_t at = 0;
  for (; at < from.size() && from.size() >= kBlock; at += kBlock) {
    at = std::min(at, from.size() - kBlock);
    const __m128i low = load_block(&from[at]);
    const __m128i high = load_block(&from[at + kBlock / 2]);
    if (sign_bits(_mm_cmpeq_epi16((low | high) & banned_bits, _mm_setzero_si128())) != 0xffff) break;
    store_block(to + at, _mm_packus_epi16(low, high));
  }
  for (; at < from.size(); ++at) {
    const uint16_t character = from[at];
    if (character > highest) break;
    to[at] = static_cast<uint8_t>(character);
  }
  return at;
}

bool has_negatives(std::span<const uint8_t> bytes) {
  if (bytes.size() < kBlock) return std::ranges::any_of(bytes, [](uint8_t byte) { return byte >= 0x80; });
  for (size_t at = 0; at < bytes.size(); at += kBlock) {
    if (sign_bits(load_block(&bytes[std::min(at, bytes.size() - kBlock)])) != 0) return true;
  }
  return false;
}

}  // namespace hearth::kernels
