#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <tuple>

#include "base/bits.h"

namespace hearth {

// A base for an object that is followed, in the same allocation, by one fixed array of each of the distinct types
// `Element`. An array costs four bytes of overhead, where a vector costs 24 and an allocation of its own.
template <class Owner, class... Element>
class TrailingArrays {
 public:
  TrailingArrays(const TrailingArrays&) = delete;
  TrailingArrays& operator=(const TrailingArrays&) = delete;
  static void* operator new(size_t bytes) = delete;
  static void operator delete(void* memory) { ::operator delete(memory); }

  size_t size_in_bytes() const { return ends_.back(); }

 protected:
  TrailingArrays() = default;

  template <class... Argument>
  static Owner* make(std::span<const Element>... arrays, Argument&&... arguments) {
    size_t end = sizeof(Owner);
    const Ends ends{static_cast<uint32_t>(end = align_up(end, alignof(Element)) + arrays.size_bytes())...};
    auto* owner = ::new (::operator new(end)) Owner(std::forward<Argument>(arguments)...);
    owner->ends_ = ends;
    (std::ranges::uninitialized_copy(arrays, owner->template array<Element>()), ...);
    return owner;
  }

  template <class T>
  std::span<T> array() const {
    constexpr std::array kMatches{std::is_same_v<T, Element>...};
    constexpr size_t kIndex = std::ranges::find(kMatches, true) - kMatches.begin();
    const size_t start = align_up(kIndex == 0 ? sizeof(Owner) : size_t{ends_[kIndex - 1]}, alignof(T));
    return {reinterpret_cast<T*>(address_of(static_cast<const Owner*>(this)) + start),
            (ends_[kIndex] - start) / sizeof(T)};
  }

 private:
  using Ends = std::array<uint32_t, sizeof...(Element)>;

  Ends ends_{};
};

}  // namespace hearth
