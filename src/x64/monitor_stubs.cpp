// Locking with no contention. These stubs have no frame of their own, so rbp is the tag of the acquiring frame.

#include <bit>

#include "runtime/deoptimization.h"
#include "runtime/slow_paths.h"
#include "x64/stub_generator.h"

namespace hearth::x64 {
namespace {

constexpr int32_t kRecordSize = sizeof(LockRecord);
constexpr int32_t kTag = offsetof(LockRecord, tag);
constexpr uint8_t kLockedBit = std::countr_zero(status::kLocked);

// Falls through if it fails.
void try_enter_monitor(MacroAssembler& a) {
  const Label slow = a.new_label();
  const Label record = a.new_label();
  a.mov(r11, qword[THREAD_FIELD(lock_top)]);
  a.cmp(r11, qword[THREAD_FIELD(lock_end)]);
  a.jump(When::kAboveOrEqual, slow);
  a.lea(eax, ptr[rbp + LockRecord::kRecursive]);
  a.cmp(dword[r11 - kRecordSize], r10d);
  a.jump(When::kEqual, record);
  a.mov(eax, ebp);
  a.lock();
  a.bts(dword[in_object(r10, kStatusOffset)], kLockedBit);
  a.jump(When::kBelow, slow);
  a.bind(record);
  a.mov(dword[r11], r10d);
  a.mov(dword[r11 + kTag], eax);
  a.add(r11, kRecordSize);
  a.mov(qword[THREAD_FIELD(lock_top)], r11);
  a.ret();

  a.bind(slow);
}

void lock(MacroAssembler& a) {
  try_enter_monitor(a);
  call_saving_registers(a, reinterpret_cast<const void*>(&slow_path::lock));
}

void enter_monitor(MacroAssembler& a) {
  try_enter_monitor(a);
  call_runtime(a, ExitKind::kBeforeInstruction, &slow_path::enter_monitor);
  a.leave_exit_frame();
  a.ret();
}

// Calls `function(thread, r10, frame tag)`, keeping the registers; its result comes back in r11.
template <class Function>
void call_leaf(MacroAssembler& a, Function* function) {
  constexpr int32_t kRegisterBytes = sizeof(RegisterFrame::registers);
  a.push(rbp);
  a.mov(rbp, rsp);
  a.sub(rsp, kRegisterBytes);
  a.and_(rsp, ~15U);
  save_registers(a, rsp);
  a.mov(rdi, r15);
  a.mov(esi, r10d);
  a.mov(edx, dword[rbp]);
  a.call_cpp(function);
  a.mov(r11d, eax);
  restore_registers(a, rsp);
  a.leave();
}

template <class Function>
void return_or_throw(MacroAssembler& a, Function* function) {
  call_leaf(a, function);
  a.test(r11b, r11b);
  a.jump_stub(Stub::kThrowIllegalMonitorState, When::kEqual);
  a.ret();
}

// Compares the tag of the record `depth` below r11 with this frame's: below-or-equal if it matches, and then equal
// if the record is recursive.
void compare_tag(MacroAssembler& a, int depth) {
  a.mov(ecx, dword[r11 - depth * kRecordSize + kTag]);
  a.xor_(ecx, ebp);
  a.cmp(ecx, LockRecord::kRecursive);
}

// Pops the top record, whose object is in r10, with the flags as compare_tag left them.
void release_top(MacroAssembler& a) {
  const Label done = a.new_label();
  a.lea(r11, ptr[r11 - kRecordSize]);
  a.mov(qword[THREAD_FIELD(lock_top)], r11);
  a.jump(When::kEqual, done);
  a.lock();
  a.and_(dword[in_object(r10, kStatusOffset)], ~status::kLocked);
  a.test(byte[in_object(r10, kStatusOffset)], status::kContended);
  a.jump(When::kEqual, done);
  call_leaf(a, &slow_path::wake_successor);
  a.bind(done);
  a.ret();
}

void exit_monitor(MacroAssembler& a) {
  const Label slow = a.new_label();
  a.mov(r11, qword[THREAD_FIELD(lock_top)]);
  a.cmp(dword[r11 - kRecordSize], r10d);
  a.jump(When::kNotEqual, slow);
  compare_tag(a, 1);
  a.jump(When::kAbove, slow);
  release_top(a);
  a.bind(slow);
  return_or_throw(a, &slow_path::exit_monitor);
}

void exit_synchronized_method(MacroAssembler& a) {
  const Label slow = a.new_label();
  a.mov(r11, qword[THREAD_FIELD(lock_top)]);
  compare_tag(a, 1);
  a.jump(When::kAbove, slow);
  compare_tag(a, 2);
  a.jump(When::kBelowOrEqual, slow);
  a.mov(r10d, dword[r11 - kRecordSize]);
  compare_tag(a, 1);
  release_top(a);
  a.bind(slow);
  return_or_throw(a, &slow_path::exit_method_monitors);
}

void check_no_monitors_held(MacroAssembler& a) {
  const Label slow = a.new_label();
  a.mov(r11, qword[THREAD_FIELD(lock_top)]);
  compare_tag(a, 1);
  a.jump(When::kBelowOrEqual, slow);
  a.ret();
  a.bind(slow);
  return_or_throw(a, &slow_path::exit_method_monitors);
}

}  // namespace

void generate_monitor_stubs() {
  define(Stub::kEnterMonitor, &enter_monitor);
  define(Stub::kLock, &lock);
  define(Stub::kExitMonitor, &exit_monitor);
  define(Stub::kExitSynchronizedMethod, &exit_synchronized_method);
  define(Stub::kCheckNoMonitorsHeld, &check_no_monitors_held);
}

}  // namespace hearth::x64
