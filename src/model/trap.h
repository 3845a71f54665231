#pragma once

#include <cstdint>
#include <string_view>

namespace hearth {

// Why optimized code went back to the interpreter. A method's profile remembers each by bytecode index, and the next
// compilation does not make the same speculation there.
// clang-format off
#define HEARTH_TRAPS(TRAP) \
  TRAP(None, "resumed") \
  TRAP(Unlinked, "first use of a class, member or constant") \
  TRAP(Unreached, "a path that had never run") \
  TRAP(ClassCheck, "an object of an unexpected class") \
  TRAP(ValueClass, "a parameter or a result of an unexpected class") \
  TRAP(NullCheck, "a null pointer") \
  TRAP(Exception, "an exception from a check") \
  TRAP(HandlerEntered, "an exception for a handler that had never run") \
  TRAP(Intrinsic, "an unusual call of an intrinsic") \
  TRAP(LoopHoisting, "a check that was moved out of a loop") \
  TRAP(LoopRange, "a loop's range of indices") \
  TRAP(Stress, "the stress mode")
// clang-format on

enum class Trap : uint8_t {
#define TRAP(name, text) k##name,
  HEARTH_TRAPS(TRAP)
#undef TRAP
};

constexpr std::string_view describe(Trap trap) {
  switch (trap) {
#define TRAP(name, text) \
  case Trap::k##name: return text;
    HEARTH_TRAPS(TRAP)
#undef TRAP
  }
  return {};
}

}  // namespace hearth
