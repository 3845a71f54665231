// Integer and its kin, and the primitive conversions of reflection.
#pragma once

#include <optional>

#include "classfile/descriptor.h"
#include "model/slot.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// The caches of Integer.valueOf and Long.valueOf begin with this many.
inline constexpr int32_t kNegativeCachedBoxes = 128;
// In the description of a box that optimized code did not make, the field that holds the cache.
inline constexpr int32_t kBoxCacheOffset = 0;

// A new box for a primitive. A reference is returned as it is, and void gives null.
Result<Ref> box(Mutator& m, BasicType type, Slot value);

// The primitive type in a box; kReference for any other object, and for null.
BasicType boxed_type(Ref object);
// The value in a box, converted to `wanted` by identity or widening (JLS 5.1.2). Nothing if that is not possible.
std::optional<Slot> unbox(Ref object, BasicType wanted);
std::optional<Slot> widen(Slot value, BasicType from, BasicType to);

// A field or an element of any type. Storing a reference marks its card.
Slot load_value(Ref object, int64_t offset, BasicType type);
void store_value(Ref object, int64_t offset, BasicType type, Slot value);

}  // namespace hearth
