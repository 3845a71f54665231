// The legal combinations of access flags (JVMS 4.1, 4.5, 4.6), with the exceptions that old compilers rely on.
#pragma once

#include <cstdint>

namespace hearth {

// Other bits are ignored.
inline constexpr uint16_t kKnownClassFlags = 0x7631;
inline constexpr uint16_t kKnownFieldFlags = 0x50df;
inline constexpr uint16_t kKnownMethodFlags = 0x1dff;

// Before version 50 an interface need not say that it is abstract.
uint16_t with_implied_class_flags(uint16_t flags, uint16_t major);

bool are_legal_class_flags(uint16_t flags, uint16_t major);
bool are_legal_field_flags(uint16_t flags, uint16_t major, bool in_interface);
bool are_legal_interface_method_flags(uint16_t flags, uint16_t major);
bool are_legal_class_method_flags(uint16_t flags, uint16_t major, bool is_constructor);

}  // namespace hearth
