#include "classfile/descriptor.h"

#include <algorithm>

namespace hearth {
namespace {

// Every character beyond ASCII passes for a letter.
bool is_identifier_part(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '$' ||
         static_cast<uint8_t>(c) >= 0x80;
}

bool is_name_part(char c, NameRules rules) {
  if (rules == NameRules::kJavaIdentifiers) return is_identifier_part(c);
  return c != '.' && c != ';' && c != '[' && c != '/';
}

bool starts_well(std::string_view name, NameRules rules) {
  return !name.empty() && (rules == NameRules::kUnqualified || name[0] < '0' || name[0] > '9');
}

bool is_binary_name(std::string_view name, NameRules rules) {
  char previous = '/';
  for (const char c : name) {
    if (c == '/' ? previous == '/' : !is_name_part(c, rules)) return false;
    previous = c;
  }
  return previous != '/' && starts_well(name, rules);
}

// The length of the field descriptor that `text` starts with, or 0 if there is none.
size_t field_descriptor_length(std::string_view text, NameRules rules) {
  const size_t dimensions = text.find_first_not_of('[');
  if (dimensions > kMaxArrayDimensions) return 0;
  if (text[dimensions] != 'L') return basic_type_of(text[dimensions]) < BasicType::kReference ? dimensions + 1 : 0;
  const size_t end = text.find(';', dimensions);
  if (end == std::string_view::npos) return 0;
  return is_binary_name(text.substr(dimensions + 1, end - dimensions - 1), rules) ? end + 1 : 0;
}

}  // namespace

std::string_view type_name(BasicType type) {
  switch (type) {
    case BasicType::kBoolean: return "boolean";
    case BasicType::kChar: return "char";
    case BasicType::kFloat: return "float";
    case BasicType::kDouble: return "double";
    case BasicType::kByte: return "byte";
    case BasicType::kShort: return "short";
    case BasicType::kInt: return "int";
    case BasicType::kLong: return "long";
    case BasicType::kReference: return "object";
    case BasicType::kVoid: break;
  }
  return "void";
}

std::string_view package_of(std::string_view class_name) {
  const size_t slash = class_name.rfind('/');
  if (slash == std::string_view::npos) return {};
  const size_t start = class_name[0] == '[' ? class_name.find('L') + 1 : 0;
  return class_name.substr(start, slash - start);
}

std::string external_name(std::string_view class_name) {
  std::string name(class_name);
  std::ranges::replace(name, '/', '.');
  return name;
}

std::string external_type_name(std::string_view descriptor) {
  const size_t dimensions = descriptor.find_first_not_of('[');
  const std::string_view element = descriptor.substr(dimensions);
  std::string name = external_name(element[0] == 'L' ? class_name_of(element) : type_name(basic_type_of(element[0])));
  for (size_t i = 0; i < dimensions; ++i) name += "[]";
  return name;
}

std::string external_parameters(std::string_view method_descriptor) {
  std::string list;
  for (const std::string_view parameter : Parameters(method_descriptor)) {
    if (!list.empty()) list += ", ";
    list += external_type_name(parameter);
  }
  return list;
}

bool is_valid_class_name(std::string_view name, NameRules rules) {
  return name.starts_with('[') ? is_valid_field_descriptor(name, rules) : is_binary_name(name, rules);
}

bool is_valid_field_name(std::string_view name, NameRules rules) {
  return starts_well(name, rules) && std::ranges::all_of(name, [rules](char c) { return is_name_part(c, rules); });
}

bool is_valid_method_name(std::string_view name, NameRules rules) {
  if (name.starts_with('<')) return name == "<init>" || name == "<clinit>";
  return is_valid_field_name(name, rules) && std::ranges::none_of(name, [](char c) { return c == '<' || c == '>'; });
}

bool is_valid_field_descriptor(std::string_view descriptor, NameRules rules) {
  return !descriptor.empty() && field_descriptor_length(descriptor, rules) == descriptor.size();
}

bool is_valid_method_descriptor(std::string_view descriptor, NameRules rules) {
  if (!descriptor.starts_with('(')) return false;
  descriptor.remove_prefix(1);
  while (!descriptor.starts_with(')')) {
    const size_t length = field_descriptor_length(descriptor, rules);
    if (length == 0) return false;
    descriptor.remove_prefix(length);
  }
  return descriptor == ")V" || is_valid_field_descriptor(descriptor.substr(1), rules);
}

}  // namespace hearth
