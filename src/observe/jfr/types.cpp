#include "observe/jfr/types.h"

#include <algorithm>
#include <vector>

#include "base/bits.h"
#include "base/lock.h"
#include "classfile/byte_reader.h"

namespace hearth::jfr {
namespace {

constexpr char kNames[kTypeCount][32] = {
#define TYPE(enumerator, name) name,
#include "observe/jfr/types.def"
};

struct NamedType {
  std::string_view name;
  TypeInfo info;
};
constinit Immortal<std::vector<NamedType>> all_types;
constinit TypeInfo infos[kTypeCount];

std::string_view read_text(ByteReader& reader) {
  const std::span<const uint8_t> bytes = reader.take(reader.u2());
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

void skip(ByteReader& reader, int texts, size_t booleans) {
  for (int i = 0; i < texts; ++i) read_text(reader);
  reader.take(booleans);
}

// The layout is what jdk.jfr.internal.MetadataLoader reads.
NamedType read_type(ByteReader& reader) {
  for (uint32_t fields = reader.u4(); fields != 0 && !reader.overran(); --fields) {
    skip(reader, 4, 3);
    skip(reader, 3, 1);
  }
  const std::string_view name = read_text(reader);
  skip(reader, 3, 0);
  const bool has_thread = reader.u1() != 0;
  const bool has_stack_trace = reader.u1() != 0;
  const bool has_duration = reader.u1() != 0;
  const bool is_periodic = !read_text(reader).empty();
  skip(reader, 0, 3 + sizeof(uint32_t));  // With the high half of the id.
  const int64_t id = reader.u4();
  skip(reader, 0, 2);
  return {name, {id, has_duration && !is_periodic, has_thread, has_stack_trace && !is_periodic}};
}

const NamedType* find_type(std::string_view name) {
  const auto found = std::ranges::find(*all_types, name, &NamedType::name);
  return found != all_types->end() ? &*found : nullptr;
}

}  // namespace

bool read_types(std::span<const uint8_t> metadata) {
  ByteReader reader(metadata);
  for (uint32_t count = reader.u4(); count != 0 && !reader.overran(); --count) all_types->push_back(read_type(reader));
  for (size_t i = 0; i < kTypeCount; ++i) {
    const NamedType* type = find_type(kNames[i]);
    if (type == nullptr) return false;
    infos[i] = type->info;
  }
  return !reader.overran();
}

const TypeInfo& info_of(Type type) { return infos[raw(type)]; }

std::optional<Type> type_with_id(int64_t id) {
  const TypeInfo* found = std::ranges::find(infos, id, &TypeInfo::id);
  return found != std::end(infos) ? std::optional(static_cast<Type>(found - infos)) : std::nullopt;
}

int64_t id_of_type_named(std::string_view name) {
  const NamedType* type = find_type(name);
  return type != nullptr ? type->info.id : -1;
}

}  // namespace hearth::jfr
