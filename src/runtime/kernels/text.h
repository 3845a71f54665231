// Kernels (see copy.h) over bytes and characters. None reads outside the ranges that it is given, unless it says so.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

namespace hearth::kernels {

// The offset of the first byte that differs, or `bytes`.
size_t mismatch(const void* one, const void* other, size_t bytes);

// These two may read 16 bytes from the start of a shorter range, which spares short strings any branch on
// their length. They are for arrays in the heap, whose end is padded.
size_t mismatch_in_arrays(const void* one, const void* other, size_t bytes);
// The offset of that byte, or `bytes`.
size_t find_in_array(const uint8_t* text, size_t bytes, uint8_t wanted);

// As ArraysSupport.vectorizedMismatch: without a mismatch, the complement of the number of elements left unchecked.
inline int32_t mismatch_of_elements(const void* one, const void* other, int32_t length, int32_t element_shift) {
  const size_t bytes = static_cast<size_t>(length) << element_shift;
  const size_t found = mismatch(one, other, bytes);
  return found == bytes ? ~0 : static_cast<int32_t>(found >> element_shift);
}

// As String.compareTo, of arrays in the heap.
template <class One, class Other>
int32_t compare(std::span<const One> one, std::span<const Other> other) {
  const size_t common = std::min(one.size(), other.size());
  size_t i = 0;
  if constexpr (std::is_same_v<One, Other>) {
    i = mismatch_in_arrays(one.data(), other.data(), common * sizeof(One)) / sizeof(One);
  } else {
    while (i < common && one[i] == other[i]) ++i;
  }
  return i < common ? one[i] - other[i] : static_cast<int32_t>(one.size() - other.size());
}

// Where `needle`, which is not empty, first occurs; text.size() if nowhere. For uint8_t in either, and uint16_t in
// uint16_t.
template <class Char, class NeedleChar>
size_t find(std::span<const Char> text, std::span<const NeedleChar> needle);

// As String.indexOf, for the text from `start` on.
template <class Char, class NeedleChar>
int32_t index_of(std::span<const Char> text, std::span<const NeedleChar> needle, int32_t start) {
  if (needle.empty()) return start;
  const size_t found = find(text, needle);
  return found == text.size() ? -1 : start + static_cast<int32_t>(found);
}

void inflate(uint16_t* to, std::span<const uint8_t> from);
// Copies up to the first character above `highest`, which is 0x7f or 0xff. Returns how many it wrote.
size_t narrow(uint8_t* to, std::span<const uint16_t> from, uint16_t highest);

bool has_negatives(std::span<const uint8_t> bytes);

}  // namespace hearth::kernels
