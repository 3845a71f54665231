#include "classfile/verifier/type_system.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "classfile/descriptor.h"

namespace hearth::verifier {

size_t TypeSystem::NameHash::operator()(std::string_view name) const { return XXH3_64bits(name.data(), name.size()); }

TypeSystem::TypeSystem(const ClassFile& file, VerifierEnvironment& environment)
    : file_(file), environment_(environment), name_numbers_(file.pool_size() / 4), entries_(file.pool_size()) {
  names_.reserve(file.pool_size() / 8 + 4);
  parameters_.reserve(file.pool_size() / 4);
  named("java/lang/Object");
  named("java/lang/Throwable");
  this_class_ = class_constant(file.this_index());
  names_[this_class_.payload()].is_interface = file.is_interface() ? Known::kYes : Known::kNo;
}

Type TypeSystem::named(std::string_view name) {
  const auto [entry, is_new] = name_numbers_.try_emplace(name, static_cast<uint32_t>(names_.size()));
  if (is_new) names_.push_back({name});
  return {Type::kClass, entry->second};
}

Type TypeSystem::class_constant(uint16_t index) {
  Type& type = entries_[index].type;
  if (type == Type::kTop) {
    const std::string_view name = index == file_.this_index() ? environment_.own_name(file_) : file_.class_name(index);
    type = name[0] == '[' ? of_descriptor(name) : named(name);
  }
  return type;
}

Type TypeSystem::of_descriptor(std::string_view descriptor) {
  uint32_t dimensions = 0;
  while (descriptor[dimensions] == '[') ++dimensions;
  const auto narrow = [&](Type element) { return dimensions == 0 ? Type::kInt : element.array_of(dimensions); };
  Type element;
  switch (basic_type_of(descriptor[dimensions])) {
    case BasicType::kBoolean: return narrow(Type::kBoolean);
    case BasicType::kByte: return narrow(Type::kByte);
    case BasicType::kChar: return narrow(Type::kChar);
    case BasicType::kShort: return narrow(Type::kShort);
    case BasicType::kInt: element = Type::kInt; break;
    case BasicType::kFloat: element = Type::kFloat; break;
    case BasicType::kLong: element = Type::kLong; break;
    case BasicType::kDouble: element = Type::kDouble; break;
    case BasicType::kReference: element = named(class_name_of(descriptor.substr(dimensions))); break;
    case BasicType::kVoid: break;
  }
  return element.array_of(dimensions);
}

TypeSystem::Signature TypeSystem::signature(uint16_t descriptor_index) {
  Entry& entry = entries_[descriptor_index];
  if (!entry.is_decoded) {
    std::string_view rest = file_.utf8(descriptor_index);
    entry.first_parameter = static_cast<uint32_t>(parameters_.size());
    if (rest[0] == '(') {
      for (const std::string_view parameter : Parameters(rest)) {
        parameters_.push_back(of_descriptor(parameter));
        rest.remove_prefix(parameter.size());
      }
      rest.remove_prefix(2);
    }
    entry.parameter_count = static_cast<uint16_t>(parameters_.size() - entry.first_parameter);
    entry.type = of_descriptor(rest);
    entry.is_decoded = true;
  }
  return {std::span(parameters_).subspan(entry.first_parameter, entry.parameter_count), entry.type};
}

template <class Ask>
bool TypeSystem::remember(Known& known, Ask ask) {
  if (known == Known::kNotYet && !environment_failed_) {
    const VerifierEnvironment::Answer answer = ask();
    environment_failed_ = answer == VerifierEnvironment::Answer::kException;
    known = answer == VerifierEnvironment::Answer::kYes ? Known::kYes : Known::kNo;
  }
  return known == Known::kYes;
}

// Any class passes for any interface, so the source is loaded only if the target is a class.
bool TypeSystem::is_proper_subtype(Type from, Type to) {
  if (to == Type::kTop) return true;
  if (!to.is_class_or_array()) return false;
  if (from == Type::kNull) return true;
  while (from.is_array() && to.is_array()) {
    from = from.component();
    to = to.component();
  }
  if (!from.is_class_or_array() || to.is_array() || to.kind() != Type::kClass) return false;
  if (to == kObject) return true;

  Name& target = names_[to.payload()];
  if (from.is_array()) return target.text == "java/lang/Cloneable" || target.text == "java/io/Serializable";
  if (from == this_class_ && target.text == file_.super_name()) return true;
  return remember(target.is_interface, [&] { return environment_.is_interface(target.text); }) ||
         remember(is_subclass_[uint64_t{from.payload()} << 32 | to.payload()],
                  [&] { return environment_.is_subclass(names_[from.payload()].text, target.text); });
}

bool TypeSystem::is_protected_access(uint16_t member_index) {
  return remember(entries_[member_index].is_protected, [&] {
    const MemberRef member = file_.member_ref(member_index);
    const Type holder = class_constant(member.class_index);
    if (holder.is_array() || holder == this_class_) return VerifierEnvironment::Answer::kNo;
    return environment_.is_protected_access(file_.class_name(member.class_index), member.name, member.descriptor);
  });
}

std::string TypeSystem::describe(Type type) const {
  if (type.is_array()) {
    const std::string brackets(type.dimensions(), '[');
    if (type.kind() == Type::kClass) return fmt::format("'{}L{};'", brackets, names_[type.payload()].text);
    return fmt::format("'{}{}'", brackets, "?IFJD?ZBCS"[type.kind()]);
  }
  switch (type.kind()) {
    case Type::kInt: return "integer";
    case Type::kFloat: return "float";
    case Type::kLong: return "long";
    case Type::kDouble: return "double";
    case Type::kSecondHalf: return "second half of a long or double";
    case Type::kNull: return "null";
    case Type::kUninitializedThis: return "uninitializedThis";
    case Type::kUninitialized: return fmt::format("uninitialized {}", type.payload());
    case Type::kClass: return fmt::format("'{}'", names_[type.payload()].text);
    default: return "top";
  }
}

}  // namespace hearth::verifier
