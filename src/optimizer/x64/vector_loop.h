#pragma once

#include "base/function_ref.h"
#include "optimizer/x64/vector_program.h"
#include "x64/macro_assembler.h"

namespace hearth::x64 {

// What a VectorLoop's code needs from the code around it.
struct VectorLoopContext {
  // Leaves all other inputs where they are. Returns the register, which is r10 unless the input was in one.
  FunctionRef<Reg64(size_t input)> read_input;
  // The first inputs, all at once.
  FunctionRef<void(std::span<const Reg64> registers)> move_inputs;
  // Data that follows the code.
  FunctionRef<Label(std::span<const uint8_t> bytes)> place_data;
  size_t input_count;
  bool saves_space;
};

// Leaves the number of iterations in rax, and reduction n in the first lane of xmm n.
void emit_vector_loop(MacroAssembler& a, const opt::VectorProgram& program, const VectorLoopContext& context);

}  // namespace hearth::x64
