#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "heap/bit_ranges.h"
#include "heap/reference_fields.h"
#include "heap/space.h"

namespace hearth {

// One bit for every 4 bytes of the old space and the mirrors: set where an object has a reference field or element.
// Writers take no lock, so no two threads may write within the same kBytesPerWord of the heap.
class SlotBitmap {
 public:
  static constexpr size_t kBytesPerWord = 64 * sizeof(Ref);

  // Covers the addresses below `end`. False if there is no address space for it.
  bool reserve(uintptr_t end);

  // The object's class is set and its bits are clear. An array's length need not be set.
  [[gnu::always_inline]] void add_object(Ref object, const Class& cls, size_t bytes) {
    if (cls.kind == ClassKind::kPrimitiveArray) return;
    if (cls.kind == ClassKind::kReferenceArray) {
      return set(&object.field<Ref>(kArrayElementsOffset), (bytes - kArrayElementsOffset) / sizeof(Ref));
    }
    for_each_field_run(object, cls, [this](const Ref* first, size_t count) { set(first, count); });
    if (is_reference_kind(cls.kind)) set(&referent_slot(object), 1);
  }
  void clear(AddressRange range);
  // The bits follow objects that slide down to `target`.
  void move_down(AddressRange range, uintptr_t target);

  // For the kBytesPerWord bytes from the aligned address `base`.
  uint64_t bits_at(uintptr_t base) const { return load_relaxed(words_[base / kBytesPerWord]); }

  template <class Visit>
  static void for_each_slot(uintptr_t base, uint64_t bits, Visit visit) {
    for (; bits != 0; bits &= bits - 1) visit(reinterpret_cast<Ref*>(base) + std::countr_zero(bits));
  }

 private:
  [[gnu::always_inline]] void set(const Ref* first, size_t count) {
    const size_t bit = address_of(first) / sizeof(Ref);
    if (count - 1 < 64 - bit % 64) [[likely]] {
      words_[bit / 64] |= bit_mask(bit % 64, count);
    } else {
      set_across_words(bit, count);
    }
  }
  [[gnu::noinline]] void set_across_words(size_t bit, size_t count) {
    for_each_word(bit, count, [this](size_t word, uint64_t mask) { words_[word] |= mask; });
  }

  uint64_t* words_ = nullptr;
};

}  // namespace hearth
