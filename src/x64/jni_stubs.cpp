// Both ways into a JNI function, the general stub and compiled wrappers, build a JniFrame and end in a fixed stub that
// makes the call and owns the way back.

#include "runtime/debugging.h"
#include "runtime/jni_calls.h"
#include "x64/jni_wrapper.h"
#include "x64/stub_generator.h"

namespace hearth::x64 {
namespace {

constexpr int32_t kJniFrameStart = kExitFrameStart - static_cast<int32_t>(offsetof(JniFrame, exit));
#define JNI_FIELD(name) (rbp + (kJniFrameStart + static_cast<int32_t>(offsetof(JniFrame, name))))

constexpr Reg64 kNativeIntegerRegisters[NativeArguments::kIntegerRegisters] = {rdi, rsi, rdx, rcx, r8, r9};
constexpr int kFirstType = raw(BasicType::kBoolean);
constexpr int kTypeCount = raw(BasicType::kVoid) - kFirstType + 1;

// By result type. Each calls the function in r11; rbx is the method.
const uint8_t* native_calls[kTypeCount];

void convert_result(MacroAssembler& a, BasicType type) {
  if (type == BasicType::kBoolean) {
    a.test(al, al);
    a.set_if(When::kNotEqual, rax);
  }
  if (type == BasicType::kInt || type == BasicType::kFloat) a.mov(eax, eax);
  a.narrow(type, rax);
  if (type != BasicType::kReference) return;
  const Label done = a.new_label();
  a.cmp(dword[THREAD_FIELD(pending_exception)], 0);
  a.jump(When::kNotEqual, done);
  a.and_(rax, ~3U);  // The handle's kind.
  a.jump(When::kEqual, done);
  a.mov(eax, dword[rax]);
  a.bind(done);
}

void call_native(MacroAssembler& a, BasicType result) {
  const Label slow = a.new_label();
  a.mov(rax, qword[THREAD_FIELD(local_refs.marks)]);
  a.mov(qword[JNI_FIELD(outer_marks)], rax);
  a.mov(dword[THREAD_FIELD(local_refs.marks.base)], eax);
  a.mov(dword[THREAD_FIELD(state)], Thread::kSafe);
  a.call(r11);
  if (result == BasicType::kFloat || result == BasicType::kDouble) a.movq(rax, xmm0);
  a.mov(ecx, Thread::kRunning);
  a.xchg(dword[THREAD_FIELD(state)], ecx);
  a.test(dword[THREAD_FIELD(requests)], kStopRequests | kTraceRequest);
  a.jump(When::kNotEqual, slow);
  a.test(byte[rbx + offsetof(Method, access_flags)], kAccSynchronized);
  a.jump(When::kNotEqual, slow);
  const Label running = a.here();
  convert_result(a, result);
  a.mov(rcx, qword[JNI_FIELD(outer_marks)]);
  a.mov(qword[THREAD_FIELD(local_refs.marks)], rcx);
  a.leave_exit_frame();
  a.ret();

  a.bind(slow);
  a.mov(qword[JNI_FIELD(result)], rax);
  a.mov(rdi, r15);
  a.lea(rsi, ptr[rbp + kJniFrameStart]);
  a.call_cpp(&finish_jni_call);
  a.mov(rax, qword[JNI_FIELD(result)]);
  a.jump(running);
}

void call_jni(MacroAssembler& a) {
  const Label failed = a.new_label();
  a.count_entry();
  a.enter_argument_frame(ExitKind::kNative, offsetof(JniFrame, exit) + sizeof(NativeArguments));
  a.mov(rdi, r15);
  a.lea(rsi, ptr[rbp + kJniFrameStart]);
  a.mov(rdx, rsp);
  a.call_cpp(&prepare_jni_call);
  a.mov(r11, rax);
  a.test(rax, rax);
  a.jump(When::kEqual, failed);
  for (const Reg64& reg : kNativeIntegerRegisters) a.pop(reg);
  for (int index = 0; index < NativeArguments::kFloatRegisters; ++index)
    a.movq(Xmm(index), qword[rsp + sizeof(Slot) * index]);
  a.add(rsp, sizeof(NativeArguments::floats));
  a.movzx(eax, byte[rbx + offsetof(Method, result)]);
  a.mov(r10, address_of(native_calls));
  a.jmp(qword[r10 + rax * 8 - 8 * kFirstType]);
  a.bind(failed);
  a.leave_exit_frame();
  a.ud2();
}

RegExp saved_argument(int index) {
  return index < kRegisterArguments ? EXIT_FIELD(register_arguments) + sizeof(Slot) * index
                                    : rbp + sizeof(FrameLink) + sizeof(Slot) * (index - kRegisterArguments);
}

void marshal(MacroAssembler& a, NativeArgumentOrder& order, BasicType type, const RegExp& slot) {
  const auto [area, index] = order.next(type);
  if (area == NativeArgumentOrder::Area::kFloat) return a.movq(Xmm(index), qword[slot]);
  const Reg64 destination = area == NativeArgumentOrder::Area::kInteger ? kNativeIntegerRegisters[index] : rax;
  a.mov(destination, qword[slot]);
  if (type == BasicType::kReference) {
    a.lea(r10, ptr[slot]);
    a.test(destination, destination);
    a.move_if(When::kNotEqual, destination, r10);
  }
  if (area == NativeArgumentOrder::Area::kStack) a.mov(qword[rsp + sizeof(Slot) * index], rax);
}

}  // namespace

void generate_jni_stubs() {
  for (int index = 0; index < kTypeCount; ++index) {
    native_calls[index] =
        generate_fixed([&](MacroAssembler& a) { call_native(a, static_cast<BasicType>(kFirstType + index)); });
  }
  define(Stub::kCallJni, &call_jni);
}

CompiledMethod compile_jni_wrapper(Method& method) {
  MacroAssembler a;
  a.mov(r11, qword[a.at(Symbol::Kind::kMethodState, &method.state().jni_function)]);
  a.test(r11, r11);
  a.jump_stub(Stub::kCallJni, When::kEqual);
  if (is_debuggable) {
    a.test(dword[THREAD_FIELD(requests)], kTraceRequest);
    a.jump_stub(Stub::kCallJni, When::kNotEqual);
  }
  a.enter_argument_frame(ExitKind::kNative, offsetof(JniFrame, exit) + sizeof(Slot) * method.argument_count);
  NativeArgumentOrder order;
  a.mov(kNativeIntegerRegisters[order.next(BasicType::kLong).index], r15);
  if (method.is_static()) {
    a.mov(qword[JNI_FIELD(mirror)], a.symbol(Symbol::Kind::kMirror, method.holder->mirror.bits()));
    marshal(a, order, BasicType::kReference, JNI_FIELD(mirror));
  }
  for (int index = 0; index < method.argument_count; ++index) {
    marshal(a, order, method.arguments.get()[index].type, saved_argument(index));
  }
  a.jump_fixed(When::kAlways, native_calls[raw(method.result) - kFirstType]);
  return {a.finish(), {.method = &method}};
}

}  // namespace hearth::x64
