#include "model/known.h"

#include <type_traits>

namespace hearth {

Class* known_classes[raw(Known::kCount)];
Class* primitive_classes[raw(BasicType::kVoid) + 1];

namespace field {
#define KNOWN_FIELD(cls, name, type) KnownField<type> cls##_##name;
#define INJECTED_FIELD KNOWN_FIELD
#include "model/known.def"
}  // namespace field

namespace {

constexpr std::string_view kNames[] = {
#define KNOWN_CLASS(id, name) name,
#include "model/known.def"
};

template <class T>
constexpr KnownFieldRow row(const char* name, KnownField<T>& member, Known holder, bool is_injected) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some fields are pointers.
  return {name, &member.offset, holder, sizeof(T), std::is_same_v<T, Ref>, is_injected};
}

constexpr KnownFieldRow kFieldRows[] = {
#define KNOWN_FIELD(cls, name, type) row(#name, field::cls##_##name, Known::k##cls, false),
#define INJECTED_FIELD(cls, name, type) row(#name, field::cls##_##name, Known::k##cls, true),
#include "model/known.def"
};

}  // namespace

std::span<const KnownFieldRow> known_field_rows() { return kFieldRows; }

std::string_view name_of(Known id) { return kNames[raw(id)]; }

std::optional<Known> find_known(std::string_view class_name) {
  for (uint16_t id = 0; id < raw(Known::kCount); ++id) {
    if (kNames[id] == class_name) return Known{id};
  }
  return std::nullopt;
}

}  // namespace hearth
