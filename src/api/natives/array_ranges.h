// The bounds checks of intrinsics that stand in for a loop. The library has checked the ranges already, but a race on a
// StringBuilder can still make them wrong. The arrays are not null.
#pragma once

#include <algorithm>

#include "runtime/exceptions.h"

namespace hearth {

// `count` elements from `start`; none if `count` is not positive. A byte[] may be read as UTF-16, whose checks in the
// library throw another exception.
template <class T>
Result<std::span<T>> checked_range(Mutator& m, Ref array, int32_t start, int64_t count) {
  if (count <= 0) return std::span<T>();
  const bool is_text = sizeof(T) == 2 && array.cls().element_shift == 0;
  const int32_t length = array.length() >> (is_text ? 1 : 0);
  if (start >= 0 && count <= length - start) [[likely]] {
    return std::span(&array.field<T>(kArrayElementsOffset) + start, count);
  }
  if (is_text) {
    return raise(m, Known::kStringIndexOutOfBoundsException, "offset {}, count {}, length {}", start, count, length);
  }
  return raise(m, Known::kArrayIndexOutOfBoundsException, "Index {} out of bounds for length {}",
               start < 0 ? start : std::max(start, length), length);
}

}  // namespace hearth
