#pragma once

// An object is 8-aligned and starts with a header that is never displaced: its Class's address in 32 bits, then
// 32 bits of identity hash, age and lock state. An array has its length at 8 and its elements at 16.
//
// A reference is the object's address divided by 8, everywhere: in the heap, in frames, in registers and in C++.
// So the heap lies below 32 GB, and every root is a `Ref*`.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/low_memory.h"

namespace hearth {

struct Class;

inline constexpr int kReferenceShift = 3;
inline constexpr int32_t kObjectAlignment = 1 << kReferenceShift;
inline constexpr uintptr_t kHeapAddressLimit = uintptr_t{1} << (32 + kReferenceShift);

inline constexpr int32_t kClassOffset = 0;
inline constexpr int32_t kStatusOffset = 4;
inline constexpr int32_t kHeaderSize = 8;
inline constexpr int32_t kArrayLengthOffset = 8;
inline constexpr int32_t kArrayElementsOffset = 16;
inline constexpr int32_t kMaxArrayLength = INT32_MAX - 2;

// The status word. Mutators change it only atomically; the collector changes only the age.
namespace status {
inline constexpr uint32_t kLocked = 1;
inline constexpr uint32_t kContended = 2;  // A thread is parked until the lock is free.
inline constexpr uint32_t kWaitedOn = 4;   // A thread is in Object.wait.
inline constexpr int kAgeShift = 3;
inline constexpr uint32_t kMaxAge = 7;
inline constexpr int kHashShift = 6;  // Zero until a hash is asked for.
}  // namespace status

// An unrooted reference. It dies at the next call that takes a `Mutator&`.
class Ref {
 public:
  constexpr Ref() = default;
  static constexpr Ref from_bits(uint32_t bits) { return Ref(bits); }
  static Ref at(uintptr_t address) { return Ref(static_cast<uint32_t>(address >> kReferenceShift)); }

  constexpr uint32_t bits() const { return bits_; }
  uintptr_t address() const { return uintptr_t{bits_} << kReferenceShift; }
  constexpr bool is_null() const { return bits_ == 0; }
  constexpr explicit operator bool() const { return bits_ != 0; }
  constexpr bool operator==(const Ref&) const = default;

  // Storing a reference through these needs the barrier of heap/access.h.
  template <class T>
  T& field(int64_t offset) const {
    return *reinterpret_cast<T*>(address() + offset);
  }
  template <class T>
  std::span<T> elements() const {
    return {&field<T>(kArrayElementsOffset), static_cast<size_t>(length())};
  }

  Class& cls() const { return *field<LowPtr<Class>>(kClassOffset); }
  std::atomic_ref<uint32_t> status() const { return std::atomic_ref(field<uint32_t>(kStatusOffset)); }
  int32_t length() const { return field<int32_t>(kArrayLengthOffset); }

 private:
  constexpr explicit Ref(uint32_t bits) : bits_(bits) {}

  uint32_t bits_ = 0;
};

// A reference that survives collections: the address of a root that someone else owns. The default is null.
class Handle {
 public:
  constexpr Handle() : root_(&kNull) {}
  constexpr explicit Handle(const Ref* root) : root_(root) {}

  Ref get() const { return *root_; }
  Ref operator*() const { return *root_; }
  const Ref* operator->() const { return root_; }
  bool is_null() const { return root_->is_null(); }
  const Ref* root() const { return root_; }

 private:
  static constexpr Ref kNull{};
  const Ref* root_;
};

}  // namespace hearth
