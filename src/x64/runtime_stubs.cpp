// The stubs through which a frame calls the VM.

#include "runtime/slow_paths.h"
#include "runtime/unwinding.h"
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

}  // namespace

void generate_runtime_stubs(const TieringHooks& hooks) {
  define(Stub::kThrowPending, [](MacroAssembler& a) {
    a.enter_exit_frame(ExitKind::kThrowing);
    unwind_from_exit_frame(a);
  });
  define_throwing(Stub::kThrow, &slow_path::throw_object);
  define_throwing(Stub::kThrowNullPointer, &slow_path::throw_null_pointer);
  define_throwing(Stub::kThrowDivisionByZero, &slow_path::throw_division_by_zero);
  define_throwing(Stub::kThrowIndexOutOfBounds, &slow_path::throw_index_out_of_bounds);
  define_throwing(Stub::kThrowClassCast, &slow_path::throw_class_cast);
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
  define(Stub::kLoopEvent, [&](MacroAssembler& a) {
    const Label transfer = a.new_label();
    call_runtime(a, ExitKind::kBeforeInstruction, hooks.on_loop);
    a.leave_exit_frame();
    a.test(rdx, rdx);
    a.jump(When::kNotEqual, transfer);
    a.ret();
    a.bind(transfer);
    continue_elsewhere(a);
  });
}

}  // namespace hearth::x64
