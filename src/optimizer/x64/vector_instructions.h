#pragma once

// Encodes vector instructions in three-operand form, for AVX or for SSE. With SSE a destination is not also the second
// operand, and only a widening instruction takes one from memory.

#include "optimizer/x64/vector_program.h"
#include "x64/cpu.h"
#include "x64/macro_assembler.h"

namespace hearth::x64 {

class VectorAssembler {
 public:
  explicit VectorAssembler(MacroAssembler& a) : a_(a) {}

  // The register that has room for this many bytes.
  static Xmm sized(int reg, int bytes) { return bytes > 16 ? Xmm(reg, Operand::YMM, 256) : Xmm(reg); }
  bool has_avx() const { return level_ > 0; }
  int vector_size() const { return level_ >= 2 ? 32 : 16; }

  // Any operation from kUpperHalf on but kOnlyLanes. The operand of a unary one is `y`.
  void operate(const opt::VectorInstruction& instruction, const Xmm& to, const Xmm& x, const Operand& y, const Xmm& z);
  void operate(opt::VectorOp op, const Xmm& to, const Xmm& x, const Operand& y) { operate({op, 0}, to, x, y, x); }
  void shift(opt::VectorOp op, const Xmm& to, const Xmm& x, int count) {
    operate({.op = op, .size = 0, .number = count}, to, x, x, x);
  }
  void clear(int reg) { operate(opt::VectorOp::pxor, Xmm(reg), Xmm(reg), Xmm(reg)); }
  void copy(const Xmm& to, const Xmm& from);
  void load(int reg, const Address& from, int bytes);
  void store(const Address& to, int reg, int bytes);
  void load_repeated(int reg, const Address& eight_bytes);
  // Zeroes the other lanes.
  void set_first_lane(int reg, const Reg64& value, int size);
  // As the last of the lanes in `bytes`.
  void set_last_lane(int reg, const Reg64& value, int size, int bytes);
  void broadcast(int reg, const Reg64& value, int size);
  void sign_bits(const Reg32& to, const Xmm& from) { has_avx() ? a_.vpmovmskb(to, from) : a_.pmovmskb(to, from); }

 private:
  MacroAssembler& a_;
  int level_ = cpu().avx_level;
};

}  // namespace hearth::x64
