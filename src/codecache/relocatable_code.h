#pragma once

#include <cstdint>
#include <vector>

namespace hearth {

// A VM thing that code names. Only installation turns it into bits.
struct Symbol {
  enum class Kind : uint8_t {
    kStub,             // A 32-bit displacement; `value` is the target's offset in the code reservation.
    kStaticFieldCard,  // The address of the card; `value` is that of the field.
    // For the rest, `value` is what the 32-bit field gets in this process.
    kClass,
    kMethod,  // Or one of its fields.
    kMethodState,
    kPoolEntry,
    kDynamicSite,
    kProfileCell,
    kMirror,          // As a reference.
    kObjectConstant,  // The address of its root.
    kStaticField,
    kCardTable,
  };

  Kind kind;
  uint32_t value;
};

struct Relocation {
  uint32_t offset;  // Of a 32-bit field.
  Symbol symbol;
};

// Machine code in ordinary memory, which runs at any address once its relocations are applied.
struct RelocatableCode {
  std::vector<uint8_t> bytes;
  std::vector<Relocation> relocations;
};

}  // namespace hearth
