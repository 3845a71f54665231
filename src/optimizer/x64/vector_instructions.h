#pragma once

// Encodes vector instructions in three-operand form, for AVX-512, AVX or SSE. With SSE a destination is not also the
// second operand, and only a widening instruction takes one from memory. A condition is always lanes of ones and zeros;
// the opmask k2 is scratch, for the AVX-512 instructions that want it in that form.

#include "optimizer/x64/vector_program.h"
#include "x64/cpu.h"
#include "x64/macro_assembler.h"

namespace hearth::x64 {

class VectorAssembler {
 public:
  explicit VectorAssembler(MacroAssembler& a) : a_(a) {}

  // The register that has room for this many bytes.
  static Xmm sized(int reg, int bytes) {
    return bytes > 32 ? Xmm(reg, Operand::ZMM, 512) : bytes > 16 ? Xmm(reg, Operand::YMM, 256) : Xmm(reg);
  }
  bool has_avx() const { return level_ > 0; }
  bool has_avx512() const { return level_ >= 3; }
  static int vector_size() { return cpu().vector_size(); }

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
  // Of the first `bytes`.
  void upper_half(int reg, int from, int bytes);

  // AVX-512 only. Lanes have `size` bytes, and an opmask has a bit for each.
  void move_lanes(const Xmm& to, const Operand& from, int size);
  void store_lanes(const Address& to, const Xmm& from, int size);
  void to_opmask(const Xbyak::Opmask& to, const Xmm& condition, int size);

 private:
  // False if the instruction has the same form for 64 bytes as for fewer.
  bool operate_on_64_bytes(const opt::VectorInstruction& instruction, const Xmm& to, const Xmm& x, const Operand& y,
                           const Xmm& z);
  void from_opmask(const Xmm& to, const Xbyak::Opmask& from, int size);
  void truncate(const Xmm& to, const Xmm& from, int to_size, int from_size);

  MacroAssembler& a_;
  int level_ = cpu().avx_level;
};

}  // namespace hearth::x64
