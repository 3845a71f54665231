#pragma once

#include <cstdint>

namespace hearth::verifier {

// The type of one local or stack slot (JVMS 4.10.1.2). Equal types have equal bits.
class Type {
 public:
  enum Kind : uint8_t {
    kTop,
    kInt,
    kFloat,
    kLong,
    kDouble,
    kSecondHalf,  // The slot after a long or a double.
    // Only as the element of an array.
    kBoolean,
    kByte,
    kChar,
    kShort,
    // References.
    kNull,
    kUninitializedThis,
    kUninitialized,  // The payload is the bci of the `new`.
    kClass,          // The payload numbers the name in the TypeSystem.
  };

  constexpr Type() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): most kinds are complete types.
  constexpr Type(Kind kind, uint32_t payload = 0) : bits_(uint64_t{payload} << 32 | kind) {}
  constexpr bool operator==(const Type&) const = default;

  // For an array, those of its innermost element.
  constexpr Kind kind() const { return static_cast<Kind>(bits_ & 0xff); }
  constexpr uint32_t payload() const { return static_cast<uint32_t>(bits_ >> 32); }

  constexpr uint32_t dimensions() const { return static_cast<uint16_t>(bits_ >> 8); }
  constexpr bool is_array() const { return dimensions() != 0; }
  constexpr Type array_of(uint32_t dimensions = 1) const { return from_bits(bits_ + (uint64_t{dimensions} << 8)); }
  constexpr Type component() const { return from_bits(bits_ - (1U << 8)); }

  constexpr bool is_wide() const { return *this == kLong || *this == kDouble; }
  constexpr bool is_reference() const { return is_array() || kind() >= kNull; }
  constexpr bool is_class_or_array() const { return is_array() || kind() == kClass; }

 private:
  static constexpr Type from_bits(uint64_t bits) {
    Type type;
    type.bits_ = bits;
    return type;
  }

  uint64_t bits_ = kTop;
};

}  // namespace hearth::verifier
