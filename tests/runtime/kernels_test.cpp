#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

#include "runtime/kernels/big_integer.h"
#include "runtime/kernels/checksum.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/text.h"

namespace hearth::kernels {
namespace {

class Kernels : public testing::Test {
 protected:
  template <class T>
  std::vector<T> random_below(size_t count, uint64_t limit) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(random_() % limit);
    return values;
  }

 private:
  std::mt19937_64 random_{1};
};

TEST_F(Kernels, MoveLikeMemmove) {
  const std::vector<uint8_t> original = random_below<uint8_t>(400, 256);
  for (size_t bytes = 0; bytes < 250; ++bytes) {
    for (size_t to = 0; to < 140; ++to) {
      std::vector<uint8_t> moved = original;
      std::vector<uint8_t> expected = original;
      move_elements(&moved[to], &moved[70], bytes);
      std::memmove(&expected[to], &expected[70], bytes);
      ASSERT_EQ(moved, expected) << bytes << " to " << to;
    }
  }
}

TEST_F(Kernels, SwapOverlappingRanges) {
  std::vector<uint16_t> values = {0x0102, 0x0304, 0};
  move_swapped(&values[1], values.data(), 4, 2);
  EXPECT_EQ(values, (std::vector<uint16_t>{0x0102, 0x0201, 0x0403}));
}

TEST_F(Kernels, FindTheOddElementAnywhere) {
  for (size_t length = 0; length < 150; ++length) {
    const std::vector<uint8_t> ascii = random_below<uint8_t>(length, 128);
    for (size_t odd = 0; odd <= length; ++odd) {
      std::vector<uint8_t> bytes = ascii;
      if (odd < length) bytes[odd] |= 0x80;
      ASSERT_EQ(mismatch(ascii.data(), bytes.data(), length), odd);
      ASSERT_EQ(has_negatives(bytes), odd < length);
      std::vector<uint16_t> characters(length);
      inflate(characters.data(), bytes);
      ASSERT_TRUE(std::ranges::equal(characters, bytes));
      std::vector<uint8_t> narrowed(length);
      ASSERT_EQ(narrow(narrowed.data(), characters, 0x7f), odd);
      ASSERT_EQ(narrow(narrowed.data(), characters, 0xff), length);
      ASSERT_EQ(narrowed, bytes);
    }
  }
}

TEST_F(Kernels, SearchLikeTheStandardLibrary) {
  for (size_t round = 0; round < 5000; ++round) {
    const std::vector<uint8_t> text = random_below<uint8_t>(round % 70, 3);
    const std::vector<uint8_t> needle = random_below<uint8_t>(1 + round % 6, 3);
    const size_t expected = std::search(text.begin(), text.end(), needle.begin(), needle.end()) - text.begin();
    const std::vector<uint16_t> wide(text.begin(), text.end());
    ASSERT_EQ((find<uint8_t, uint8_t>(text, needle)), expected);
    ASSERT_EQ((find<uint16_t, uint8_t>(wide, needle)), expected);
  }
}

TEST_F(Kernels, GiveTheCrc32cCheckValue) {
  if (!has_checksums()) GTEST_SKIP();
  const std::vector<uint8_t> digits = {'1', '2', '3', '4', '5', '6', '7', '8', '9'};
  EXPECT_EQ(~crc32c(~0U, digits), 0xe3069283);
}

TEST_F(Kernels, MultiplyLikeSchool) {
  for (const size_t length : {1, 2, 3, 8, 33, 300}) {
    for (const std::vector<uint32_t>& x :
         {random_below<uint32_t>(length, 1ULL << 32), std::vector<uint32_t>(length, ~0U)}) {
      const std::vector<uint32_t> other = random_below<uint32_t>(length + length % 5, 1ULL << 32);
      for (const std::span<const uint32_t> y : {std::span(x), std::span(other)}) {
        std::vector<uint32_t> expected(x.size() + y.size());
        for (size_t i = y.size(); i-- > 0;) expected[i] = multiply_add(&expected[i + 1], x, y[i]);
        std::vector<uint32_t> product(expected.size());
        multiply(product.data(), x, y);
        ASSERT_EQ(product, expected) << length;
      }
    }
  }
}

// Modulo 2^k - 1, the Montgomery factor is 1, and -1 squared is 1.
TEST_F(Kernels, ReduceLikeMontgomery) {
  for (const size_t length : {2, 6, 512}) {
    const std::vector<uint32_t> modulus(length, ~0U);
    std::vector<uint32_t> x = modulus;
    --x.back();
    montgomery_multiply(x.data(), x.data(), x.data(), modulus, 1);
    std::vector<uint32_t> one(length);
    one.back() = 1;
    EXPECT_EQ(x, one);
  }
}

}  // namespace
}  // namespace hearth::kernels
