#pragma once

#include <ucontext.h>

#include <cstddef>
#include <cstdint>
#include <string>

namespace hearth {

// Reserves the code cache and generates the stubs and the interpreter. After the heap; before any class is defined.
// On failure says why on stderr and returns false.
bool start_execution();
// Starts compiling; once the observers are listening.
void start_compilers();

// For the SIGSEGV handler. If generated code went through null, arranges for the exception and returns true.
bool redirect_null_access(uintptr_t fault_address, ucontext_t& context);
bool is_generated_code(const void* pc);
// For crash reports: "interpreter", a stub's name or a compiled method; empty if `pc` is not in generated code.
std::string describe_generated_code(const void* pc);

// For the management beans.
int64_t total_compilation_nanos();

}  // namespace hearth
