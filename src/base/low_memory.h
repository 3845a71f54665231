#pragma once

// Class metadata lives below 2 GB, so that a pointer to it fits an object header, an immediate or a displacement.

#include <cstddef>
#include <cstdint>

#include "base/bits.h"
#include "base/check.h"

namespace hearth {

inline constexpr uintptr_t kLowMemoryLimit = 2 * kGiB;
// Nothing is mapped below this address, so a field access through null faults whatever its offset.
inline constexpr uintptr_t kNullZoneSize = kMiB;

// Reserves zeroed, writable, lazily backed memory that ends at or below `limit`, as low as there is room from `lowest`
// up, aligned to 2 MB. Returns null if there is no such gap.
void* reserve_between(uintptr_t lowest, uintptr_t limit, size_t bytes);
inline void* reserve_low(size_t bytes) { return reserve_between(128 * kMiB, kLowMemoryLimit, bytes); }

inline uint32_t low_address(const void* pointer) {
  HEARTH_DCHECK(address_of(pointer) < kLowMemoryLimit);
  return static_cast<uint32_t>(address_of(pointer));
}

template <class T>
T* from_low_address(uint32_t address) {
  return reinterpret_cast<T*>(uintptr_t{address});
}

template <class T>
class LowPtr {
 public:
  constexpr LowPtr() = default;
  LowPtr(T* pointer) : address_(low_address(pointer)) {}  // NOLINT(google-explicit-constructor)

  T* get() const { return from_low_address<T>(address_); }
  operator T*() const { return get(); }  // NOLINT(google-explicit-constructor)
  T* operator->() const { return get(); }

  T* acquire() const { return from_low_address<T>(load_acquire(address_)); }
  void publish(T* pointer) { store_release(address_, low_address(pointer)); }

 private:
  uint32_t address_ = 0;
};

}  // namespace hearth
