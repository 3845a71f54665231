// The stubs that keep the caller's registers, and neither collect nor throw.

#include "model/profile.h"
#include "x64/stub_generator.h"

namespace hearth::x64 {
namespace {

void is_subtype(MacroAssembler& a) {
  const Label done = a.new_label();
  a.push(rax);
  a.push(rcx);
  a.mov(eax, dword[r11 + offsetof(Class, check_offset)]);
  a.cmp(dword[r10 + rax], r11d);
  a.jump(When::kEqual, done);
  a.cmp(eax, offsetof(Class, self));
  a.jump(When::kNotEqual, done);
  a.mov(eax, dword[r11 + offsetof(Class, secondary_hash)]);
  const Label probe = a.here();
  a.and_(eax, dword[r10 + offsetof(Class, secondary_mask)]);
  a.mov(ecx, dword[r10 + offsetof(Class, secondaries)]);
  a.mov(ecx, dword[rcx + rax]);
  a.cmp(ecx, r11d);
  a.jump(When::kEqual, done);
  a.add(eax, sizeof(LowPtr<Class>));
  a.test(ecx, ecx);
  a.jump(When::kNotEqual, probe);
  a.test(r11d, r11d);
  a.bind(done);
  a.pop(rcx);
  a.pop(rax);
  a.ret();
}

void record_type(MacroAssembler& a) {
  constexpr int kRows = std::extent_v<decltype(TypeProfile::rows)>;
  const auto row = [](int index) { return r11 + sizeof(TypeProfile::Row) * index; };
  const Label is_null = a.new_label();
  a.test(r10d, r10d);
  a.jump(When::kEqual, is_null);
  a.load_class(r10, r10);
  for (const bool claims_free_row : {false, true}) {
    for (int index = 0; index < kRows; ++index) {
      const Label next = a.new_label();
      claims_free_row ? a.cmp(dword[row(index)], 0) : a.cmp(dword[row(index)], r10d);
      a.jump(When::kNotEqual, next);
      if (claims_free_row) a.mov(dword[row(index)], r10d);
      a.inc(dword[row(index) + offsetof(TypeProfile::Row, count)]);
      a.ret();
      a.bind(next);
    }
  }
  a.inc(dword[r11 + offsetof(TypeProfile, other_count)]);
  a.ret();
  a.bind(is_null);
  a.mov(dword[r11 + offsetof(TypeProfile, saw_null)], 1);
  a.ret();
}

void saturate(MacroAssembler& a, bool to_long) {
  const Label done = a.new_label();
  a.xor_(r10d, r10d);
  a.ucomisd(xmm15, xmm15);
  a.jump(When::kParity, done);
  a.movq(r11, xmm15);
  a.shr(r11, 63);
  a.load_constant(r10, to_long ? INT64_MAX : INT32_MAX);
  a.add(r10, r11);  // For a negative value, the greatest plus one is the least.
  a.bind(done);
  a.ret();
}

// fprem truncates the quotient, as Java's % does, and its result is exact.
void remainder(MacroAssembler& a) {
  constexpr uint32_t kIncomplete = 0x400;
  a.push(rax);
  a.push(r11);
  a.fld(qword[rsp]);
  a.mov(qword[rsp], r10);
  a.fld(qword[rsp]);
  const Label reduce = a.here();
  a.fprem();
  a.fnstsw(ax);
  a.test(eax, kIncomplete);
  a.jump(When::kNotEqual, reduce);
  a.fstp(qword[rsp]);
  a.fstp(st0);
  a.pop(r10);
  a.pop(rax);
  a.ret();
}

}  // namespace

void generate_leaf_stubs() {
  define(Stub::kIsSubtype, &is_subtype);
  define(Stub::kRecordType, &record_type);
  define(Stub::kSaturateToInt, [](MacroAssembler& a) { saturate(a, false); });
  define(Stub::kSaturateToLong, [](MacroAssembler& a) { saturate(a, true); });
  define(Stub::kRemainder, &remainder);
}

}  // namespace hearth::x64
