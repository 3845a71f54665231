#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "model/class.h"
#include "model/object.h"

namespace hearth {

enum class Known : uint16_t {
#define KNOWN_CLASS(id, name) k##id,
#include "model/known.def"
  kCount
};

extern Class* known_classes[raw(Known::kCount)];

// Null until the boot loader has defined it; `load_known` of the runtime sees to that.
inline Class* known(Known id) { return load_acquire(known_classes[raw(id)]); }

// For a static field the object is the mirror.
template <class T>
struct KnownField {
  int32_t offset;
};

namespace field {
#define KNOWN_FIELD(cls, name, type) extern KnownField<type> cls##_##name;
#define INJECTED_FIELD KNOWN_FIELD
#include "model/known.def"
}  // namespace field

template <class T>
T get(Ref object, KnownField<T> member) {
  return object.field<T>(member.offset);
}

inline Class& class_of_mirror(Ref mirror) { return *get(mirror, field::Class_described); }

// A KNOWN_FIELD or INJECTED_FIELD row.
struct KnownFieldRow {
  const char* name;
  int32_t* offset;
  Known holder;
  uint8_t size;
  bool is_reference;
  bool is_injected;
};
std::span<const KnownFieldRow> known_field_rows();
std::string_view name_of(Known id);
std::optional<Known> find_known(std::string_view class_name);

// The primitive classes (with void) and their array classes. Made at start-up.
extern Class* primitive_classes[raw(BasicType::kVoid) + 1];
inline Class& primitive_class(BasicType type) { return *primitive_classes[raw(type)]; }
inline Class& primitive_array_class(BasicType element) { return *primitive_class(element).array_class; }

inline size_t size_of(Ref object) {
  const Class& cls = object.cls();
  if (cls.is_array()) return cls.array_size(object.length());
  return cls.kind == ClassKind::kMirror ? class_of_mirror(object).mirror_size : cls.instance_size;
}

}  // namespace hearth
