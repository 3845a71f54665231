#include "runtime/redefinition/compatibility.h"

#include <algorithm>

#include "base/options.h"

namespace hearth {
namespace {

// The flags that JVMS 4.1, 4.5 and 4.6 assign. A method may become native, or stop being so.
constexpr uint16_t kClassFlags = 0x7631;
constexpr uint16_t kFieldFlags = 0x50df;
constexpr uint16_t kMethodFlags = 0x1dff & ~kAccNative;

using Names = std::vector<std::string_view>;

Names class_names(const ClassFile& file, IndexTable table) {
  Names names;
  for (const uint16_t index : table) names.push_back(file.class_name(index));
  return names;
}

Names sorted(Names names) {
  std::ranges::sort(names);
  return names;
}

std::string_view nest_host_name(const ClassFile& file) {
  return file.nest_host_index() != 0 ? file.class_name(file.nest_host_index()) : std::string_view();
}

std::optional<Names> record_signature(const ClassFile& file) {
  const auto components = file.record_components();
  if (!components) return std::nullopt;
  Names names;
  for (const RecordComponent& each : *components)
    names.insert(names.end(), {file.utf8(each.name_index), file.utf8(each.descriptor_index),
                               file.generic_signature(each.attributes)});
  return names;
}

bool has_same_attributes(const ClassFile& old, const ClassFile& file) {
  return nest_host_name(old) == nest_host_name(file) && record_signature(old) == record_signature(file) &&
         sorted(class_names(old, old.nest_members())) == sorted(class_names(file, file.nest_members())) &&
         old.is_sealed() == file.is_sealed() &&
         sorted(class_names(old, old.permitted_subclasses())) == sorted(class_names(file, file.permitted_subclasses()));
}

bool has_same_fields(const ClassFile& old, const ClassFile& file) {
  return std::ranges::equal(old.fields(), file.fields(), [&](const FieldInfo& before, const FieldInfo& after) {
    return ((before.flags ^ after.flags) & kFieldFlags) == 0 && old.name(before) == file.name(after) &&
           old.descriptor(before) == file.descriptor(after);
  });
}

bool may_come_and_go(const Method& method) {
  return options().redefinition_adds_methods && method.is_private() && (method.is_static() || method.is_final());
}

Refusal compare_methods(const Class& cls, const ClassVersion& version) {
  for (const Method& method : version.methods) {
    const Method* old = cls.find_declared_method(signature_of(method));
    if ((old == nullptr || old->is_deleted()) && !may_come_and_go(method)) return Refusal::kMethodAdded;
    if (old != nullptr && ((old->access_flags ^ method.access_flags) & kMethodFlags) != 0)
      return Refusal::kMethodModifiers;
  }
  for (const Method* old : cls.declared_methods()) {
    if (version.find_method(signature_of(*old)) == nullptr && !may_come_and_go(*old)) return Refusal::kMethodDeleted;
  }
  return Refusal::kNone;
}

}  // namespace

Refusal find_incompatibility(const Class& cls, const ClassVersion& version) {
  const ClassFile& old = cls.file();
  const ClassFile& file = version.file;
  if (old.super_name() != file.super_name() ||
      class_names(old, old.interfaces()) != class_names(file, file.interfaces()))
    return Refusal::kHierarchy;
  if (((old.flags() ^ file.flags()) & kClassFlags) != 0) return Refusal::kModifiers;
  if (!has_same_attributes(old, file)) return Refusal::kAttributes;
  if (!has_same_fields(old, file)) return Refusal::kFields;
  return compare_methods(cls, version);
}

}  // namespace hearth
