#pragma once

// The JDK numbers Flight Recorder's types, and says which fields they have, in a resource of the jdk.jfr module.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace hearth::jfr {

enum class Type : uint8_t {
#define TYPE(enumerator, name) k##enumerator,
#include "observe/jfr/types.def"
  kCount
};
inline constexpr size_t kTypeCount = static_cast<size_t>(Type::kCount);
inline constexpr size_t kPoolCount = static_cast<size_t>(Type::kChunkHeader);

// The ids of the types that Java code defines start here.
inline constexpr int64_t kFirstJavaTypeId = 500;

// An event starts with its time and those of these fields that it has.
struct TypeInfo {
  int64_t id = 0;
  bool has_duration = false;
  bool has_thread = false;
  bool has_stack_trace = false;
};

// Once, before the functions below. The bytes last for good. False if they are not metadata, or lack a Type.
[[nodiscard]] bool read_types(std::span<const uint8_t> metadata);

const TypeInfo& info_of(Type type);
std::optional<Type> type_with_id(int64_t id);
// Of any type in the metadata; -1 if there is none.
int64_t id_of_type_named(std::string_view name);

}  // namespace hearth::jfr
