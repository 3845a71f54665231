#pragma once

// Unused room between the objects of the old space and the survivor spaces. It is either zero, or begins with a header
// that has no class, and its size in words in place of the status.

#include <algorithm>
#include <cstring>

#include "heap/space.h"
#include "model/object.h"

namespace hearth {

inline void mark_gap(AddressRange gap) {
  if (gap.start < gap.end) *reinterpret_cast<uint64_t*>(gap.start) = gap.size() / kObjectAlignment << 32;
}

// For the stress mode: a stale reference then finds no class, instead of an object that still looks right.
inline void poison(AddressRange range) { std::memset(reinterpret_cast<void*>(range.start), 0xfe, range.size()); }

// 0 if there is an object at that address.
inline size_t gap_size_at(uintptr_t address) {
  const uint64_t header = *reinterpret_cast<const uint64_t*>(address);
  return static_cast<uint32_t>(header) != 0 ? 0 : std::max<size_t>(header >> 32, 1) * kObjectAlignment;
}

}  // namespace hearth
