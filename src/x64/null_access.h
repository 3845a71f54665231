#pragma once

#include <ucontext.h>

#include <cstdint>

#include "x64/stubs.h"

namespace hearth::x64 {

const uint8_t* interrupted_pc(const ucontext_t& context);
// Makes the faulting instruction look like a call of `stub` that returns to its second byte.
void call_from_fault(ucontext_t& context, Stub stub);

}  // namespace hearth::x64
