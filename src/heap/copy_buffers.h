#pragma once

// Where one worker of a young collection puts its copies.

#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/function_ref.h"
#include "heap/holes.h"
#include "heap/space.h"

namespace hearth {

// Whole cards of a space, from its large holes if it has any, or else from its top.
class CopyBuffer {
 public:
  static constexpr size_t kSize = Holes::kLeastLarge;
  static constexpr size_t kLargestObject = kSize / 16;  // Larger ones go apart, to bound the waste at the end.

  explicit CopyBuffer(Space& space, Holes* holes = nullptr) : space_(space), holes_(holes) {}

  // Returns 0 if the space is full.
  uintptr_t allocate(size_t bytes) {
    if (bytes > free_.size()) [[unlikely]] {
      return allocate_slowly(bytes);
    }
    return std::exchange(free_.start, free_.start + bytes);
  }
  void undo(uintptr_t start, size_t bytes);
  void retire();

 private:
  uintptr_t allocate_slowly(size_t bytes);
  uintptr_t claim(size_t bytes);

  Space& space_;
  Holes* holes_;
  AddressRange free_;
};

// The old space's small holes, one after another.
class HoleBuffer {
 public:
  explicit HoleBuffer(Holes& holes) : holes_(holes), is_spent_(holes.bytes() == 0) {}

  // Returns 0 if the object is better put elsewhere. `prepare` is given each hole before it is used.
  [[gnu::always_inline]] uintptr_t allocate(size_t bytes, FunctionRef<void(AddressRange)> prepare) {
    if (bytes > free_.size() && (is_spent_ || !advance(bytes, prepare))) return 0;
    return std::exchange(free_.start, free_.start + bytes);
  }
  void retire();

 private:
  bool advance(size_t bytes, FunctionRef<void(AddressRange)> prepare);

  Holes& holes_;
  bool is_spent_;
  AddressRange free_;
  size_t worth_keeping_ = 0;  // While this much of the hole is left, a larger object does not end it.
  Holes::Batch batch_;
};

}  // namespace hearth
