#include "x64/faulting_access.h"

#include <gtest/gtest.h>
#include <xbyak/xbyak.h>

namespace hearth {
namespace {

TEST(FaultingAccess, AgreesWithTheAssembler) {
  Xbyak::CodeGenerator a;
  const auto expect_length = [&] {
    EXPECT_EQ(memory_access_length(a.getCode()), a.getSize());
    a.reset();
  };
  for (const Xbyak::RegExp& at :
       {Xbyak::RegExp(a.rax), a.r12 + 8, a.r13 + a.rcx, a.rdx * 8 + 16, a.rsi + a.r9 * 8 + 4096}) {
    a.mov(a.r10, a.qword[at]);
    expect_length();
    a.mov(a.word[at], a.cx);
    expect_length();
    a.mov(a.word[at], 300);
    expect_length();
    a.mov(a.qword[at], 1);
    expect_length();
    a.movsx(a.eax, a.byte[at]);
    expect_length();
    a.movsd(a.xmm9, a.qword[at]);
    expect_length();
    a.vmovss(a.dword[at], a.xmm1);
    expect_length();
    a.lock();
    a.cmpxchg(a.qword[at], a.rcx);
    expect_length();
  }
  a.call(a.qword[a.rax]);
  EXPECT_EQ(memory_access_length(a.getCode()), 0U);
}

}  // namespace
}  // namespace hearth
