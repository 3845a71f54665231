#pragma once

#include "base/function_ref.h"
#include "x64/macro_assembler.h"

namespace hearth::x64 {

const uint8_t* generate_fixed(FunctionRef<void(MacroAssembler&)> emit);
// A stub names only stubs that were defined before it.
inline void define(Stub stub, FunctionRef<void(MacroAssembler&)> emit) {
  stub_addresses[raw(stub)] = generate_fixed(emit);
}

void generate_runtime_stubs(const TieringHooks& hooks);
void generate_monitor_stubs();
void generate_leaf_stubs();
void generate_call_stubs(const TieringHooks& hooks);
void generate_jni_stubs();

// The 32 registers, to or from consecutive Slots. The scratch ones, rsp, rbp and r15 are left out.
void save_registers(MacroAssembler& a, const RegExp& first);
void restore_registers(MacroAssembler& a, const RegExp& first);
// The whole of a stub that calls `Continuation function(thread, r10, r11)` from a RegisterFrame.
void call_saving_registers(MacroAssembler& a, const void* function);

// Calls `function(thread, r10, r11)` from an exit frame.
template <class Function>
void call_runtime(MacroAssembler& a, ExitKind kind, Function* function) {
  a.enter_exit_frame(kind);
  a.mov(rdi, r15);
  a.mov(esi, r10d);
  a.mov(edx, r11d);
  a.call_cpp(function);
}

}  // namespace hearth::x64
