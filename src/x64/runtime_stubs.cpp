// The stubs through which a frame calls the VM.

#include "runtime/debugging.h"
#include "runtime/deoptimization.h"
#include "runtime/slow_paths.h"
#include "runtime/unwinding.h"
#include "thread/physical_frame.h"
#include "x64/stub_generator.h"

namespace hearth::x64 {
namespace {

// To the Continuation in rax and rdx.
void continue_elsewhere(MacroAssembler& a) {
  a.pop(r10);
  a.mov(rsp, rdx);
  a.jmp(r10);
}

void unwind_from_exit_frame(MacroAssembler& a) {
  a.mov(rdi, r15);
  a.call_cpp(&unwind);
  a.mov(qword[THREAD_FIELD(exit_frame)], 0);
  a.leave();
  continue_elsewhere(a);
}

template <class Function>
void define_throwing(Stub stub, Function* function) {
  define(stub, [&](MacroAssembler& a) {
    call_runtime(a, ExitKind::kThrowing, function);
    unwind_from_exit_frame(a);
  });
}

template <class Function>
void define_returning(Stub stub, Function* function) {
  define(stub, [&](MacroAssembler& a) {
    call_runtime(a, ExitKind::kBeforeInstruction, function);
    a.leave_exit_frame();
    a.ret();
  });
}

void define_continuing(Stub stub, Continuation (*function)(Mutator&)) {
  define(stub, [&](MacroAssembler& a) {
    const Label transfer = a.new_label();
    call_runtime(a, ExitKind::kBeforeInstruction, function);
    a.leave_exit_frame();
    a.test(rdx, rdx);
    a.jump(When::kNotEqual, transfer);
    a.ret();
    a.bind(transfer);
    continue_elsewhere(a);
  });
}

void for_each_saved_register(const RegExp& first, FunctionRef<void(const Reg64&, const Address&)> general,
                             FunctionRef<void(const Xmm&, const Address&)> floating) {
  for (const Reg64& reg : {rax, rcx, rdx, rbx, rsi, rdi, r8, r9, r12, r13, r14})
    general(reg, qword[first + sizeof(Slot) * reg.getIdx()]);
  for (int index = 0; index < xmm15.getIdx(); ++index) floating(Xmm(index), qword[first + sizeof(Slot) * (16 + index)]);
}

template <class Function>
void define_saving(Stub stub, Function* function) {
  define(stub, [&](MacroAssembler& a) { call_saving_registers(a, reinterpret_cast<const void*>(function)); });
}

void generate_deoptimization_stubs() {
  code_map.redirected = generate_fixed([](MacroAssembler& a) {
    a.load_address(r10, a.here());
    a.push(r10);
    a.jump_stub(Stub::kTrap);
  });
  code_map.unpack_frames = generate_fixed([](MacroAssembler& a) {
    a.mov(rcx, qword[rax + offsetof(UnpackedFrames, slots)]);
    const Label next = a.here();
    a.push(qword[rcx]);
    a.add(rcx, sizeof(Slot));
    a.cmp(rcx, qword[rax + offsetof(UnpackedFrames, slots_end)]);
    a.jump(When::kBelow, next);
    a.mov(rbp, qword[rax + offsetof(UnpackedFrames, frame)]);
    a.mov(rcx, qword[rax + offsetof(UnpackedFrames, address)]);
    a.mov(rax, qword[rax + offsetof(UnpackedFrames, result)]);
    a.jmp(rcx);
  });
}

}  // namespace

void save_registers(MacroAssembler& a, const RegExp& first) {
  for_each_saved_register(
      first, [&](const Reg64& reg, const Address& place) { a.mov(place, reg); },
      [&](const Xmm& reg, const Address& place) { a.movsd(place, reg); });
}

void restore_registers(MacroAssembler& a, const RegExp& first) {
  for_each_saved_register(
      first, [&](const Reg64& reg, const Address& place) { a.mov(reg, place); },
      [&](const Xmm& reg, const Address& place) { a.movsd(reg, place); });
}

void call_saving_registers(MacroAssembler& a, const void* function) {
  constexpr int32_t kRegisterBytes = sizeof(RegisterFrame::registers);
  const RegExp registers = rbp + (kExitFrameStart - kRegisterBytes);
  const Label transfer = a.new_label();
  a.enter_exit_frame(ExitKind::kSavedRegisters);
  a.sub(rsp, kRegisterBytes);
  save_registers(a, registers);
  a.mov(rdi, r15);
  a.mov(esi, r10d);
  a.mov(edx, r11d);
  a.call_cpp(function);
  a.mov(qword[THREAD_FIELD(exit_frame)], 0);
  a.test(rdx, rdx);
  a.jump(When::kNotEqual, transfer);
  a.mov(r10, rax);
  restore_registers(a, registers);
  a.leave();
  a.ret();
  a.bind(transfer);
  a.leave();
  continue_elsewhere(a);
}

void generate_runtime_stubs(const TieringHooks& hooks) {
  define_saving(Stub::kTrap, &slow_path::trap);
  define_saving(Stub::kPoll, hooks.on_optimized_poll);
  define_saving(Stub::kAllocateInstance, &slow_path::allocate_instance);
  define_saving(Stub::kAllocateArray, &slow_path::allocate_array);
  define_saving(Stub::kAllocateMultiArray, &slow_path::allocate_multi_array);
  generate_deoptimization_stubs();
  define(Stub::kThrowPending, [](MacroAssembler& a) {
    a.enter_exit_frame(ExitKind::kThrowing);
    unwind_from_exit_frame(a);
  });
  define_throwing(Stub::kThrow, &slow_path::throw_object);
  define_throwing(Stub::kThrowNullPointer, &slow_path::throw_null_pointer);
  define_throwing(Stub::kThrowDivisionByZero, &slow_path::throw_division_by_zero);
  define_throwing(Stub::kThrowIndexOutOfBounds, &slow_path::throw_index_out_of_bounds);
  define_throwing(Stub::kThrowClassCast, &slow_path::throw_class_cast);
  define_throwing(Stub::kThrowForeignReceiver, &slow_path::throw_foreign_receiver);
  define_throwing(Stub::kThrowArrayStore, &slow_path::throw_array_store);
  define_throwing(Stub::kThrowIllegalMonitorState, &slow_path::throw_illegal_monitor_state);

  define_returning(Stub::kNewInstance, &slow_path::new_instance);
  define_returning(Stub::kNewArray, &slow_path::new_array);
  define_returning(Stub::kNewMultiArray, &slow_path::new_multi_array);
  define(Stub::kLink, [](MacroAssembler& a) {
    call_runtime(a, ExitKind::kBeforeInstruction, &slow_path::link);
    a.leave_exit_frame();
    a.mov(r11d, eax);
    a.shr(rax, 32);
    a.mov(r10d, eax);
    a.ret();
  });
  define_continuing(Stub::kLoopEvent, hooks.on_loop);
  define_continuing(Stub::kDebuggerStop, &slow_path::stop_for_debugger);
}

}  // namespace hearth::x64
