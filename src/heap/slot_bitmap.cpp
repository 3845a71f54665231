#include "heap/slot_bitmap.h"

#include "heap/pages.h"

namespace hearth {

bool SlotBitmap::reserve(uintptr_t end) {
  words_ = static_cast<uint64_t*>(reserve_anywhere((end / kBytesPerWord + 2) * sizeof(uint64_t)));
  return words_ != nullptr;
}

// Words are written only where they change, so that the pages behind primitive arrays stay untouched.

void SlotBitmap::clear(AddressRange range) {
  for_each_word(range.start / sizeof(Ref), range.size() / sizeof(Ref), [this](size_t word, uint64_t mask) {
    if ((words_[word] & mask) != 0) words_[word] &= ~mask;
  });
}

void SlotBitmap::move_down(AddressRange range, uintptr_t target) {
  const size_t distance = (range.start - target) / sizeof(Ref);
  const size_t shift = distance % 64;
  for_each_word(target / sizeof(Ref), range.size() / sizeof(Ref), [&](size_t word, uint64_t mask) {
    const uint64_t* source = &words_[word + distance / 64];
    const uint64_t bits = shift == 0 ? source[0] : source[0] >> shift | source[1] << (64 - shift);
    if (const uint64_t changed = (words_[word] ^ bits) & mask; changed != 0) words_[word] ^= changed;
  });
}

}  // namespace hearth
