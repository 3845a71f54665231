#pragma once

#include <xbyak/xbyak.h>

#include <cstdint>

#include "model/method.h"

namespace hearth::x64 {

using Xbyak::Address, Xbyak::Operand, Xbyak::Reg, Xbyak::Reg32, Xbyak::Reg32e, Xbyak::Reg64, Xbyak::RegExp, Xbyak::Xmm;
using Xbyak::util::al, Xbyak::util::ax, Xbyak::util::cl, Xbyak::util::cx, Xbyak::util::r10b, Xbyak::util::r11b;
using Xbyak::util::byte, Xbyak::util::dword, Xbyak::util::ptr, Xbyak::util::qword, Xbyak::util::word;
using Xbyak::util::eax, Xbyak::util::ebp, Xbyak::util::ebx, Xbyak::util::ecx, Xbyak::util::edi, Xbyak::util::edx;
using Xbyak::util::esp, Xbyak::util::esi, Xbyak::util::r10d, Xbyak::util::r11d, Xbyak::util::r14d, Xbyak::util::r8d,
    Xbyak::util::r9d;
using Xbyak::util::r10, Xbyak::util::r11, Xbyak::util::r12, Xbyak::util::r13, Xbyak::util::r14, Xbyak::util::r15;
using Xbyak::util::r8, Xbyak::util::r9, Xbyak::util::rax, Xbyak::util::rbp, Xbyak::util::rbx, Xbyak::util::rcx;
using Xbyak::util::rdi, Xbyak::util::rdx, Xbyak::util::rsi, Xbyak::util::rsp, Xbyak::util::st0, Xbyak::util::st1;
using Xbyak::util::xmm0, Xbyak::util::xmm1, Xbyak::util::xmm15, Xbyak::util::xmm2;

// The roles of registers in generated code:
//   r15                         the Thread
//   rbx                         the callee's Method, at a call
//   rsi rdx rcx r8 r9 rdi       arguments, in that order; rax the result
//   r10 r11 xmm15               scratch, and the operands of stubs
//   r13 r14                     in the interpreter, the instruction's address and the pool entries
// A register that holds a 32-bit value has its upper half zero.
inline constexpr Reg64 kArgumentRegisters[kRegisterArguments] = {rsi, rdx, rcx, r8, r9, rdi};

// Condition codes, by their encoding.
enum class When : uint8_t {
  kOverflow,
  kNoOverflow,
  kBelow,
  kAboveOrEqual,
  kEqual,
  kNotEqual,
  kBelowOrEqual,
  kAbove,
  kSign,
  kNoSign,
  kParity,
  kNoParity,
  kLess,
  kGreaterOrEqual,
  kLessOrEqual,
  kGreater,
  kAlways,
};

constexpr When negate(When condition) { return static_cast<When>(raw(condition) ^ 1); }

inline Reg32 low32(const Reg& reg) { return Reg32(reg.getIdx()); }
inline Reg32e sized(const Reg& reg, bool is_wide) { return Reg32e(reg.getIdx(), is_wide ? 64 : 32); }
inline const Xbyak::AddressFrame& sized_memory(bool is_wide) { return is_wide ? qword : dword; }

// A field of the object whose reference is in `object`.
inline RegExp in_object(const Reg64& object, int32_t offset) { return object * 8 + offset; }

}  // namespace hearth::x64
