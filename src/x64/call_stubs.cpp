// The stubs that a call passes through on its way to the callee. None depends on the signature.

#include "model/known.h"
#include "runtime/calls.h"
#include "runtime/debugging.h"
#include "runtime/slow_paths.h"
#include "thread/physical_frame.h"
#include "x64/stub_generator.h"

namespace hearth::x64 {
namespace {

constexpr Reg64 kPreservedForCpp[] = {rbx, r12, r13, r14, r15};
static_assert(kEntryFrameSize == 8 * (1 + std::size(kPreservedForCpp)));

void generate_entry_stub() {
  MacroAssembler a;
  const Label in_registers = a.new_label();
  a.push(rbp);
  a.mov(rbp, rsp);
  a.push(qword[rdi + offsetof(Thread, exit_frame)]);
  for (const Reg64& reg : kPreservedForCpp) a.push(reg);
  a.mov(r15, rdi);
  a.mov(rbx, rsi);
  a.mov(rax, rdx);
  const Label next_argument = a.here();
  a.dec(ecx);
  a.cmp(ecx, kRegisterArguments);
  a.jump(When::kLess, in_registers);
  a.push(qword[rax + rcx * 8]);
  a.jump(next_argument);
  a.bind(in_registers);
  for (int index = 0; index < kRegisterArguments; ++index)
    a.mov(kArgumentRegisters[index], qword[rax + sizeof(Slot) * index]);
  a.mov(qword[THREAD_FIELD(exit_frame)], 0);
  a.call(qword[rbx]);

  const Label returned = a.here();
  a.mov(rcx, qword[rbp + kEntryFramePreviousExit]);
  a.mov(qword[THREAD_FIELD(exit_frame)], rcx);
  int32_t offset = kEntryFramePreviousExit;
  for (const Reg64& reg : kPreservedForCpp) a.mov(reg, qword[rbp + (offset -= 8)]);
  a.leave();
  a.ret();
  const uint8_t* code = a.install();
  entry_stub = reinterpret_cast<EntryStub>(const_cast<uint8_t*>(code));
  code_map.entry_return = code + a.offset_of(returned);
}

// Calls `function(thread, frame, rax)` with the arguments rooted, then enters whichever method the frame names.
template <class Function>
void call_and_start_over(MacroAssembler& a, Function* function) {
  a.enter_argument_frame(ExitKind::kArguments);
  a.mov(rdi, r15);
  a.lea(rsi, ptr[rbp + kExitFrameStart]);
  a.mov(rdx, rax);
  a.call_cpp(function);
  a.mov(ebx, dword[EXIT_FIELD(method)]);
  for (int index = 0; index < kRegisterArguments; ++index) {
    a.mov(kArgumentRegisters[index], qword[EXIT_FIELD(register_arguments) + sizeof(Slot) * index]);
  }
  a.leave_exit_frame();
  a.jmp(qword[rbx]);
}

void call_selector(MacroAssembler& a) {
  const Label mismatch = a.new_label();
  a.mov(r10d, dword[rbx + offsetof(Method, dispatch)]);
  const Label probe = a.here();
  a.and_(r10d, dword[rax + offsetof(Class, selector_mask)]);
  a.mov(r11d, dword[rax + offsetof(Class, selectors)]);
  a.mov(r11, qword[r11 + r10]);
  a.cmp(r11d, ebx);
  a.jump(When::kNotEqual, mismatch);
  a.shr(r11, 32);
  a.mov(ebx, r11d);
  a.jmp(qword[rbx]);
  a.bind(mismatch);
  a.add(r10d, sizeof(SelectorEntry));
  a.test(r11d, r11d);
  a.jump(When::kNotEqual, probe);
  call_and_start_over(a, &slow_path::select);
}

void call_dispatched(MacroAssembler& a) {
  const Label direct = a.new_label();
  a.load_class(rax, rsi);
  a.mov(r10d, dword[rbx + offsetof(Method, dispatch)]);
  a.test(r10d, r10d);
  a.jump_stub(Stub::kCallSelector, When::kSign);
  a.jump(When::kEqual, direct);
  a.mov(ebx, dword[rax + r10]);
  a.bind(direct);
  a.jmp(qword[rbx]);
}

void call_vm_native(MacroAssembler& a) {
  a.enter_argument_frame(ExitKind::kNative);
  a.mov(eax, dword[rbx + offsetof(Method, lazy_state)]);
  a.mov(rdi, r15);
  a.lea(rsi, ptr[rbp + kExitFrameStart]);
  is_debuggable ? a.call_cpp(&call_vm_native_visibly) : a.call(qword[rax + offsetof(MethodState, vm_native)]);
  a.leave_exit_frame();
  a.ret();
}

void throw_if_receiver_is_null(MacroAssembler& a) {
  a.test(esi, esi);
  a.jump_stub(Stub::kThrowNullPointer, When::kEqual);
}

void invoke_basic(MacroAssembler& a) {
  throw_if_receiver_is_null(a);
  a.mov(eax, dword[in_object(rsi, field::MethodHandle_form.offset)]);
  a.mov(eax, dword[in_object(rax, field::LambdaForm_vmentry.offset)]);
  a.mov(ebx, dword[in_object(rax, field::MemberName_target.offset)]);
  a.jmp(qword[rbx]);
}

// The trailing MemberName needs no removal: the callee does not look at it, and the caller pops.
void link_to(MacroAssembler& a, int member_index, bool dispatches) {
  Reg64 member = rax;
  if (member_index < kRegisterArguments) {
    member = kArgumentRegisters[member_index];
  } else {
    a.movzx(eax, byte[rbx + offsetof(Method, argument_count)]);
    a.mov(eax, dword[rsp + rax * 8 - 8 * kRegisterArguments]);
  }
  a.mov(ebx, dword[in_object(member, field::MemberName_target.offset)]);
  if (dispatches) {
    throw_if_receiver_is_null(a);
    a.jump_stub(Stub::kCallDispatched);
    return;
  }
  const Label enter = a.new_label();
  a.test(byte[rbx + offsetof(Method, access_flags)], kAccStatic);
  a.jump(When::kNotEqual, enter);
  throw_if_receiver_is_null(a);
  a.bind(enter);
  a.jmp(qword[rbx]);
}

}  // namespace

void generate_call_stubs(const TieringHooks& hooks) {
  generate_entry_stub();
  define(Stub::kEntryEventAt, [&](MacroAssembler& a) { call_and_start_over(a, hooks.on_entry); });
  define(Stub::kEntryEvent, [](MacroAssembler& a) {
    a.mov(rax, rsp);
    a.jump_stub(Stub::kEntryEventAt);
  });
  Method::first_entry = address_of(Stub::kEntryEvent);
  define(Stub::kForward, [](MacroAssembler& a) {
    a.mov(ebx, dword[rbx + offsetof(Method, counterpart)]);
    a.jmp(qword[rbx]);
  });
  Method::forwarding_entry = address_of(Stub::kForward);
  define(Stub::kCountedEntry, [](MacroAssembler& a) {
    a.mov(eax, dword[rbx + offsetof(Method, lazy_state)]);
    a.dec(dword[rax + offsetof(MethodState, watched_calls_left)]);
    a.jump_stub(Stub::kEntryEvent, When::kSign);
    a.jmp(qword[rax + offsetof(MethodState, watched_code)]);
  });
  define(Stub::kCallSelector, &call_selector);
  define(Stub::kCallDispatched, &call_dispatched);
  define(Stub::kCallVmNative, &call_vm_native);
}

// Made on first use, when the field offsets are known.
const uint8_t* method_handle_entry(const Method& primitive) {
  struct Entries {
    const uint8_t* basic;
    const uint8_t* links[kRegisterArguments + 1][2];
  };
  static const Entries entries = [] {
    Entries made{.basic = generate_fixed(&invoke_basic), .links = {}};
    for (int index = 0; index <= kRegisterArguments; ++index) {
      for (const int dispatches : {0, 1}) {
        made.links[index][dispatches] = generate_fixed([&](MacroAssembler& a) { link_to(a, index, dispatches != 0); });
      }
    }
    return made;
  }();
  if (primitive.has(Method::kInvokeBasic)) return entries.basic;
  const int member_index = std::min(primitive.argument_count - 1, kRegisterArguments);
  return entries.links[member_index][primitive.has(Method::kLinkToDispatch) ? 1 : 0];
}

}  // namespace hearth::x64
