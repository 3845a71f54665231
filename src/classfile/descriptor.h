// Names and descriptors (JVMS 4.2, 4.3). Only the is_valid_* functions accept malformed text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hearth {

// The primitive values are the operands of newarray.
enum class BasicType : uint8_t { kBoolean = 4, kChar, kFloat, kDouble, kByte, kShort, kInt, kLong, kReference, kVoid };

inline constexpr uint32_t kMaxArrayDimensions = 255;

// From the first character of a descriptor.
constexpr BasicType basic_type_of(char letter) {
  switch (letter) {
    case 'Z': return BasicType::kBoolean;
    case 'C': return BasicType::kChar;
    case 'F': return BasicType::kFloat;
    case 'D': return BasicType::kDouble;
    case 'B': return BasicType::kByte;
    case 'S': return BasicType::kShort;
    case 'I': return BasicType::kInt;
    case 'J': return BasicType::kLong;
    case 'V': return BasicType::kVoid;
    default: return BasicType::kReference;
  }
}

constexpr char descriptor_letter(BasicType type) { return "ZCFDBSIJLV"[static_cast<uint8_t>(type) - 4]; }
// Bytes in a field or an array element.
constexpr uint32_t size_of(BasicType type) { return "1248124840"[static_cast<uint8_t>(type) - 4] - '0'; }
constexpr bool is_wide(BasicType type) { return type == BasicType::kLong || type == BasicType::kDouble; }
// Locals or operand stack slots.
constexpr uint32_t slot_count(BasicType type) {
  if (type == BasicType::kVoid) return 0;
  return is_wide(type) ? 2 : 1;
}
// The Java keyword: "int", "void". A reference gives "object".
std::string_view type_name(BasicType type);

// The field descriptor that starts at `at`.
constexpr std::string_view descriptor_at(const char* at) {
  const char* last = at;
  while (*last == '[') ++last;
  if (*last == 'L') {
    while (*last != ';') ++last;
  }
  return {at, static_cast<size_t>(last + 1 - at)};
}

// The range of a method descriptor's parameter descriptors.
class Parameters {
 public:
  struct End {};
  class Iterator {
   public:
    constexpr explicit Iterator(const char* at) : current_(descriptor_at(at)) {}
    constexpr std::string_view operator*() const { return current_; }
    constexpr Iterator& operator++() {
      current_ = descriptor_at(current_.data() + current_.size());
      return *this;
    }
    constexpr bool operator==(End /*end*/) const { return current_[0] == ')'; }

   private:
    std::string_view current_;
  };

  constexpr explicit Parameters(std::string_view method_descriptor) : first_(method_descriptor.data() + 1) {}
  constexpr Iterator begin() const { return Iterator(first_); }
  static constexpr End end() { return {}; }

 private:
  const char* first_;
};

// Walks the parameters, because a class name may contain ')'.
constexpr std::string_view return_descriptor(std::string_view method_descriptor) {
  size_t length = 2;
  for (const std::string_view parameter : Parameters(method_descriptor)) length += parameter.size();
  return method_descriptor.substr(length);
}

// Without the receiver.
constexpr uint32_t parameter_slot_count(std::string_view method_descriptor) {
  uint32_t slots = 0;
  for (const std::string_view parameter : Parameters(method_descriptor)) {
    slots += slot_count(basic_type_of(parameter[0]));
  }
  return slots;
}

// The name that a Class constant gives to a reference type: "La/B;" is "a/B", and "[I" stays.
constexpr std::string_view class_name_of(std::string_view descriptor) {
  return descriptor[0] == 'L' ? descriptor.substr(1, descriptor.size() - 2) : descriptor;
}

// "a/b/C" and "[La/b/C;" are in "a/b". The unnamed package is empty.
std::string_view package_of(std::string_view class_name);

// As Class.getName() spells it: "a/B" is "a.B", and "[La/B;" is "[La.B;".
std::string external_name(std::string_view class_name);
// As source code spells a field descriptor or "V": "[I" is "int[]", and "La/B;" is "a.B".
std::string external_type_name(std::string_view descriptor);
// "(I[La/B;)V" gives "int, a.B[]".
std::string external_parameters(std::string_view method_descriptor);

// Class files before version 49 may only use Java identifiers as names.
enum class NameRules : uint8_t { kUnqualified, kJavaIdentifiers };

// Also accepts array descriptors, as a Class constant does.
bool is_valid_class_name(std::string_view name, NameRules rules = NameRules::kUnqualified);
bool is_valid_field_name(std::string_view name, NameRules rules = NameRules::kUnqualified);
bool is_valid_method_name(std::string_view name, NameRules rules = NameRules::kUnqualified);
bool is_valid_field_descriptor(std::string_view descriptor, NameRules rules = NameRules::kUnqualified);
bool is_valid_method_descriptor(std::string_view descriptor, NameRules rules = NameRules::kUnqualified);

}  // namespace hearth
