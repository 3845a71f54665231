#pragma once

#include <cstdint>

namespace hearth::x64 {

// Fixed code that calls a C++ function from a Java frame, which is not aligned. Made on first use.
const uint8_t* stub_for_kernel(const void* function);
// Null if that is no such stub.
const void* kernel_of_stub(const uint8_t* stub);

}  // namespace hearth::x64
