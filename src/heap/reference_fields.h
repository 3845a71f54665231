#pragma once

#include <cstddef>
#include <cstdint>

#include "model/known.h"
#include "model/object.h"

namespace hearth {

inline bool is_reference_kind(ClassKind kind) {
  return kind >= ClassKind::kSoftReference && kind <= ClassKind::kPhantomReference;
}

inline Ref& referent_slot(Ref reference) { return reference.field<Ref>(field::Reference_referent.offset); }
inline Ref& discovered_slot(Ref reference) { return reference.field<Ref>(field::Reference_discovered.offset); }

// Calls `visit(first, count)` for each run of references in an object that is not an array, except a referent.
template <class Visit>
[[gnu::always_inline]] inline void for_each_field_run(Ref object, const Class& cls, Visit visit) {
  for (const ReferenceRun& run : cls.reference_runs) visit(&object.field<Ref>(run.offset), run.count);
  if (cls.kind == ClassKind::kInstance) return;
  if (is_reference_kind(cls.kind)) visit(&discovered_slot(object), 1U);
  if (cls.kind == ClassKind::kMirror) {
    const ReferenceRun statics = class_of_mirror(object).static_references;
    visit(&object.field<Ref>(statics.offset), statics.count);
  }
}

// For an object whose class word may be changing. Not for mirrors.
inline size_t size_with_class(Ref object, const Class& cls) {
  return cls.is_array() ? cls.array_size(object.length()) : cls.instance_size;
}

}  // namespace hearth
