#include "x64/macro_assembler.h"

#include "codecache/code_cache.h"
#include "heap/fast_paths.h"

namespace hearth::x64 {

void MacroAssembler::load_constant(const Reg64& destination, uint64_t value) {
  if (value <= UINT32_MAX) {
    load_immediate(destination, static_cast<uint32_t>(value));
  } else {
    mov(destination, value);
  }
}

void MacroAssembler::load_value(BasicType type, const Reg64& destination, const RegExp& source) {
  switch (type) {
    case BasicType::kBoolean: return movzx(low32(destination), byte[source]);
    case BasicType::kByte: return movsx(low32(destination), byte[source]);
    case BasicType::kChar: return movzx(low32(destination), word[source]);
    case BasicType::kShort: return movsx(low32(destination), word[source]);
    default: return mov(sized(destination, is_wide(type)), ptr[source]);
  }
}

void MacroAssembler::store_value(BasicType type, const RegExp& destination, const Reg64& source) {
  mov(ptr[destination], source.changeBit(static_cast<int>(8 * size_of(type))));
}

void MacroAssembler::narrow(BasicType type, const Reg64& value) {
  switch (type) {
    case BasicType::kBoolean: return and_(low32(value), 1);
    case BasicType::kByte: return movsx(low32(value), value.cvt8());
    case BasicType::kChar: return movzx(low32(value), value.cvt16());
    case BasicType::kShort: return movsx(low32(value), value.cvt16());
    default: return;
  }
}

void MacroAssembler::mark_card(const RegExp& slot, bool may_be_shared) {
  lea(r10, ptr[slot]);
  shr(r10, GcFastPaths::kCardShift);
  const auto card = [&] { return byte[r10 + at(Symbol::Kind::kCardTable, gc_fast_paths.card_table)]; };
  if (!may_be_shared) return mov(card(), GcFastPaths::kDirtyCard);
  const Label done = new_label();
  cmp(card(), GcFastPaths::kDirtyCard);
  jump(When::kEqual, done);
  mov(card(), GcFastPaths::kDirtyCard);
  bind(done);
}

void MacroAssembler::mark_static_card(uint32_t field_address) {
  mov(byte[RegExp(symbol(Symbol::Kind::kStaticFieldCard, field_address))], GcFastPaths::kDirtyCard);
}

void MacroAssembler::full_fence() {
  lock();
  add(dword[rsp - 64], 0);
}

void MacroAssembler::check_entry(uint32_t frame_size) {
  const bool is_small = frame_size <= kSmallFrameSize;
  if (!is_small) lea(rax, ptr[rsp - frame_size]);
  cmp(is_small ? rsp : rax, qword[THREAD_FIELD(poll_limit)]);
  jump_stub(is_small ? Stub::kEntryEvent : Stub::kEntryEventAt, When::kBelow);
}

void MacroAssembler::count_entry() {
  dec(dword[rbx + offsetof(Method, counter)]);
  jump_stub(Stub::kEntryEvent, When::kSign);
}

void MacroAssembler::poll(Label slow) {
  cmp(rbp, qword[THREAD_FIELD(poll_limit)]);
  jump(When::kBelow, slow);
}

void MacroAssembler::commit_allocation(Label slow) {
  cmp(r10d, dword[THREAD_FIELD(tlab.end)]);
  jump(When::kAbove, slow);
  mov(dword[THREAD_FIELD(tlab.top)], r10d);
}

void MacroAssembler::bump_allocate(const Reg64& result, Label slow) {
  mov(low32(result), dword[THREAD_FIELD(tlab.top)]);
  add(r10d, low32(result));
  commit_allocation(slow);
}

void MacroAssembler::bump_allocate(const Reg64& result, uint32_t words, Label slow) {
  mov(low32(result), dword[THREAD_FIELD(tlab.top)]);
  lea(r10d, ptr[result + words]);
  commit_allocation(slow);
}

void MacroAssembler::array_words(const Reg64& length, int element_shift, Label slow) {
  constexpr int32_t kRoundedHeader = kArrayElementsOffset + kObjectAlignment - 1;
  cmp(low32(length), GcFastPaths::kMaxInlineArrayLength);
  jump(When::kAbove, slow);
  if (element_shift >= 0) {
    lea(r10d, ptr[length * (1 << element_shift) + kRoundedHeader]);
  } else {
    mov(r10d, low32(length));
    shl(r10d, cl);
    add(r10d, kRoundedHeader);
  }
  shr(r10d, kReferenceShift);
}

void MacroAssembler::test_subtype(const Class& super) {
  if (super.is_leaf()) {
    cmp(r10d, class_symbol(super));
  } else if (super.is_primary()) {
    cmp(dword[r10 + super.check_offset], class_symbol(super));
  } else {
    mov(r11d, class_symbol(super));
    call_stub(Stub::kIsSubtype);
  }
}

void MacroAssembler::convert_to_integer(const Reg64& destination, bool to_long, const Xmm& source, bool from_double) {
  const Reg32e result = sized(destination, to_long);
  from_double ? cvttsd2si(result, source) : cvttss2si(result, source);
  const Label done = new_label();
  cmp(result, 1);  // Overflows only for the least value, which is what the processor gives for any that does not fit.
  jump(When::kNoOverflow, done);
  from_double ? movaps(xmm15, source) : cvtss2sd(xmm15, source);
  call_stub(to_long ? Stub::kSaturateToLong : Stub::kSaturateToInt);
  mov(destination, r10);
  bind(done);
}

// The remainder of two floats is exact, so it can be taken in doubles.
void MacroAssembler::float_remainder(const Xmm& destination, const Xmm& dividend, const Xmm& divisor, bool is_wide) {
  for (const auto& [bits, operand] : {std::pair(r10, dividend), std::pair(r11, divisor)}) {
    if (!is_wide) cvtss2sd(xmm15, operand);
    movq(bits, is_wide ? operand : xmm15);
  }
  call_stub(Stub::kRemainder);
  movq(destination, r10);
  if (!is_wide) cvtsd2ss(destination, destination);
}

void MacroAssembler::divide(const Reg64& divisor, bool is_wide) {
  const Label ordinary = new_label();
  const Label done = new_label();
  cmp(sized(divisor, is_wide), UINT32_MAX);
  jump(When::kNotEqual, ordinary);
  neg(sized(rax, is_wide));
  xor_(edx, edx);
  jump(done);
  bind(ordinary);
  is_wide ? cqo() : cdq();
  idiv(sized(divisor, is_wide));
  bind(done);
}

void MacroAssembler::enter_exit_frame(ExitKind kind) {
  push(rbp);
  mov(rbp, rsp);
  lea(rsp, ptr[rbp + kExitFrameStart]);
  mov(dword[EXIT_FIELD(kind)], raw(kind));
  mov(qword[THREAD_FIELD(exit_frame)], rsp);
  and_(rsp, ~15U);
}

void MacroAssembler::enter_argument_frame(ExitKind kind, uint32_t extra) {
  enter_exit_frame(kind);
  mov(dword[EXIT_FIELD(method)], ebx);
  for (int index = 0; index < kRegisterArguments; ++index) {
    mov(qword[EXIT_FIELD(register_arguments) + sizeof(Slot) * index], kArgumentRegisters[index]);
  }
  if (extra != 0) sub(rsp, align_up(extra, 16));
}

void MacroAssembler::leave_exit_frame() {
  mov(qword[THREAD_FIELD(exit_frame)], 0);
  leave();
  cmp(dword[THREAD_FIELD(pending_exception)], 0);
  jump_stub(Stub::kThrowPending, When::kNotEqual);
}

const uint8_t* MacroAssembler::install() { return install_fixed_code(finish()); }

}  // namespace hearth::x64
