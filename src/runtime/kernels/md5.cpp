#include <array>
#include <bit>
#include <cstring>

#include "runtime/kernels/digest.h"

namespace hearth::kernels {
namespace {

// The first 32 fraction bits of |sin(step + 1)|.
constexpr std::array<uint32_t, 64> kAddends = [] {
  constexpr long double kSineOfOne = 0.841470984807896506652502321630L;
  constexpr long double kCosineOfOne = 0.540302305868139717400936607443L;
  std::array<uint32_t, 64> addends{};
  long double sine = 0;
  long double cosine = 1;
  for (uint32_t& addend : addends) {
    const long double next_sine = sine * kCosineOfOne + cosine * kSineOfOne;
    cosine = cosine * kCosineOfOne - sine * kSineOfOne;
    sine = next_sine;
    addend = static_cast<uint32_t>((sine < 0 ? -sine : sine) * 0x1p32L);
  }
  return addends;
}();

struct Round {
  size_t first_word;
  size_t word_stride;
  int rotations[4];
};
constexpr Round kRounds[] = {
    {0, 1, {7, 12, 17, 22}}, {1, 5, {5, 9, 14, 20}}, {5, 3, {4, 11, 16, 23}}, {0, 7, {6, 10, 15, 21}}};

}  // namespace

// Each step waits for `b`, so whatever does not need it is added first.
void md5(uint32_t* state, const uint8_t* block) {
  uint32_t a = state[0];
  uint32_t b = state[1];
  uint32_t c = state[2];
  uint32_t d = state[3];
#pragma GCC unroll 64
  for (size_t step = 0; step < kAddends.size(); ++step) {
    const size_t number = step / 16;
    const Round& round = kRounds[number];
    uint32_t word = 0;
    std::memcpy(&word, block + (round.first_word + step * round.word_stride) % 16 * sizeof word, sizeof word);
    uint32_t sum = a + word + kAddends[step] + (number == 1 ? c & ~d : 0);
    asm("" : "+r"(sum));  // Keeps the compiler from reordering the additions.
    sum += number == 0 ? d ^ (b & (c ^ d)) : number == 1 ? b & d : number == 2 ? b ^ (c ^ d) : c ^ (b | ~d);
    a = d;
    d = c;
    c = b;
    b += std::rotl(sum, round.rotations[step % 4]);
  }
  state[0] += a;
  state[1] += b;
  state[2] += c;
  state[3] += d;
}

}  // namespace hearth::kernels
