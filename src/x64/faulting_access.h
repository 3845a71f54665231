#pragma once

#include <ucontext.h>

#include <cstddef>
#include <cstdint>

namespace hearth {

const uint8_t* faulting_instruction(const ucontext_t& context);

// The length of a load, store or atomic update of memory: mov and its extending and SSE forms, xchg, xadd or cmpxchg.
// Zero for any other instruction.
size_t memory_access_length(const uint8_t* instruction);

// Resumes after the instruction, if it is such an access.
bool skip_faulting_access(ucontext_t& context);

}  // namespace hearth
