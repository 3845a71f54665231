#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "model/object.h"

namespace hearth {

// An argument or result of a Java call. A 32-bit value (int, float bits, reference) is zero-extended;
// boolean, byte, char and short travel as int.
using Slot = uint64_t;

inline Slot to_slot(Ref value) { return value.bits(); }
inline Slot to_slot(Handle value) { return value->bits(); }
inline Slot to_slot(float value) { return std::bit_cast<uint32_t>(value); }
inline Slot to_slot(double value) { return std::bit_cast<uint64_t>(value); }
template <std::integral T>
Slot to_slot(T value) {
  if constexpr (sizeof(T) == 8) {
    return static_cast<Slot>(value);
  } else {
    return static_cast<uint32_t>(static_cast<int32_t>(value));
  }
}

template <class T>
T from_slot(Slot slot) {
  if constexpr (std::is_same_v<T, Ref>) {
    return Ref::from_bits(static_cast<uint32_t>(slot));
  } else if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<uint32_t>(slot));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(slot);
  } else if constexpr (std::is_same_v<T, bool>) {
    return (slot & 1) != 0;
  } else {
    return static_cast<T>(slot);
  }
}

// The root inside a slot that holds a reference.
inline Ref* root_in(Slot& slot) { return reinterpret_cast<Ref*>(&slot); }

}  // namespace hearth
