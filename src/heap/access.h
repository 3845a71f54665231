#pragma once

// Stores of references, with the barrier that the collector needs. Loads need none. The collector may read an old
// object at any time, so a field for references never holds anything else, not even between two safepoints.

#include <cstdint>
#include <type_traits>

#include "heap/fast_paths.h"
#include "model/known.h"
#include "model/loader_data.h"
#include "model/object.h"

namespace hearth {

inline void mark_card(const Ref* slot) {
  gc_fast_paths.card_table[address_of(slot) >> GcFastPaths::kCardShift] = GcFastPaths::kDirtyCard;
}
// After a bulk copy into `count` references.
void mark_cards(const Ref* first, size_t count);

inline void store_reference(Ref& slot, Ref value) {
  store_release(slot, value);
  mark_card(&slot);
}
inline void store_element(Ref array, size_t index, Ref value) { store_reference(array.elements<Ref>()[index], value); }

template <class T>
void set(Ref object, KnownField<T> member, std::type_identity_t<T> value) {
  T& slot = object.field<T>(member.offset);
  if constexpr (std::is_same_v<T, Ref>) {
    store_reference(slot, value);
  } else {
    slot = value;
  }
}

// Makes a word of metadata, which has just been given its one and only value, a root for as long as `loader` lives.
void add_loader_root(LoaderData& loader, Ref* root);

// A root below 2 GB that lasts until it is deleted or `loader` dies.
Ref* new_loader_root(LoaderData& loader, Ref object);
void delete_loader_root(LoaderData& loader, Ref* root);

}  // namespace hearth
