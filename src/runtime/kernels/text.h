// Kernels (see copy.h) over bytes and characters. None reads outside the ranges that it is given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace hearth::kernels {

// The offset of the first byte that differs, or `bytes`.
size_t mismatch(const void* one, const void* other, size_t bytes);

// Where `needle`, which is not empty, first occurs; text.size() if nowhere. For uint8_t in either, and uint16_t in
// uint16_t.
template <class Char, class NeedleChar>
size_t find(std::span<const Char> text, std::span<const NeedleChar> needle);

void inflate(uint16_t* to, std::span<const uint8_t> from);
// Copies up to the first character above `highest`, which is 0x7f or 0xff. Returns how many it wrote.
size_t narrow(uint8_t* to, std::span<const uint16_t> from, uint16_t highest);

bool has_negatives(std::span<const uint8_t> bytes);

}  // namespace hearth::kernels
