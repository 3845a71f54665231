#pragma once

#include <ucontext.h>

#include <cstdint>

namespace hearth::x64 {

const uint8_t* interrupted_pc(const ucontext_t& context);
// Makes the faulting instruction of the interpreter or of cold code look like a call of ThrowNullPointer.
void throw_from_fault(ucontext_t& context);

}  // namespace hearth::x64
