#include "heap/verification.h"

#include "heap/spaces.h"

namespace hearth {
namespace {

bool is_object(Ref object) {
  for (const AddressRange range :
       {spaces->mirrors.in_use(), spaces->old.in_use(), spaces->eden.in_use(), spaces->survivors().in_use()}) {
    if (!range.contains(object.address())) continue;
    const auto class_word = object.field<uint32_t>(kClassOffset);
    return class_word >= kNullZoneSize && class_word < kLowMemoryLimit && class_word % alignof(Class) == 0 &&
           object.cls().self == &object.cls();
  }
  return false;
}

void verify_slot(const Ref* slot) {
  if (slot->is_null()) return;
  if (!is_object(*slot)) fatal("the field at {:#x} holds {:#x}, which is no object", address_of(slot), slot->address());
  if (spaces->is_young(*slot) && gc_fast_paths.card_table[address_of(slot) / kCardSize] != GcFastPaths::kDirtyCard) {
    fatal("a {} was stored at {:#x} without the barrier", slot->cls().name, address_of(slot));
  }
}

}  // namespace

void verify_heap() {
  for (const AddressRange range : {spaces->mirrors.in_use(), spaces->old.in_use()}) {
    for (uintptr_t base = range.start; base < range.end; base += SlotBitmap::kBytesPerWord) {
      SlotBitmap::for_each_slot(base, spaces->slots.bits_at(base), verify_slot);
    }
  }
}

}  // namespace hearth
