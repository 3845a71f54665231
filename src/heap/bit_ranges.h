#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace hearth {

// `count` ones, from 1 to 64 of them, starting at bit `first`.
inline uint64_t bit_mask(size_t first, size_t count) { return ~uint64_t{0} >> (64 - count) << first; }

// Calls `visit(word index, mask)` for each 64-bit word of a bitmap that a range of bits touches.
template <class Visit>
[[gnu::always_inline]] inline void for_each_word(size_t first, size_t count, Visit visit) {
  while (count != 0) {
    const size_t here = std::min(count, 64 - first % 64);
    visit(first / 64, bit_mask(first % 64, here));
    first += here;
    count -= here;
  }
}

}  // namespace hearth
