#include "runtime/slow_paths.h"

#include <bit>
#include <vector>

#include "classfile/instruction.h"
#include "runtime/allocation.h"
#include "runtime/debugging.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/monitors.h"
#include "thread/baseline_slots.h"
#include "thread/physical_frame.h"

namespace hearth {
namespace {

Class& class_in(Slot slot) { return *from_low_address<Class>(static_cast<uint32_t>(slot)); }

Slot slot_of(Result<Ref> result) { return to_slot(result.ok() ? result.value() : Ref()); }

Result<Ref> allocate_instance_for_instruction(Mutator& m) {
  const PhysicalFrame frame(m);
  return allocate_instance(m, class_in(TRY(link_instruction(m, frame.method(), frame.bci())).link));
}

Result<Class*> array_class_for_instruction(Mutator& m) {
  const PhysicalFrame frame(m);
  Method& method = frame.method();
  const Instruction instruction(method.code, frame.bci());
  if (instruction.opcode() == Bytecode::k_newarray) {
    return &primitive_array_class(static_cast<BasicType>(instruction.immediate()));
  }
  return array_class_of(m, *TRY(resolve_class(m, *method.version, *method.holder, instruction.pool_index())));
}

Result<Ref> allocate_from_operands(Mutator& m) {
  const PhysicalFrame frame(m);
  Method& method = frame.method();
  const Instruction instruction(method.code, frame.bci());
  Class* cls = TRY(resolve_class(m, *method.version, *method.holder, instruction.pool_index()));
  const BaselineSlots slots(frame);
  std::vector<int32_t> lengths;
  for (uint32_t index = slots.count() - instruction.immediate(); index < slots.count(); ++index) {
    lengths.push_back(from_slot<int32_t>(slots[index]));
  }
  return allocate_multi_array(m, *cls, lengths);
}

}  // namespace

Result<void> serve_poll(Mutator& m) {
  if ((m.requests & kStopRequests) != 0) m.wait_until_released();
  const bool faulted = (m.requests & kUnsafeFaultRequest) != 0 && m.clear(kUnsafeFaultRequest);
  const bool stopped = !faulted && (m.requests & kAsyncExceptionRequest) != 0 && m.clear(kAsyncExceptionRequest);
  if (m.poll_limit != m.stack_limit) m.rearm_poll();
  if (faulted) return raise(m, Known::kInternalError, "a fault occurred in a recent unsafe memory access operation");
  if (stopped && m.async_exception) return raise(m, std::exchange(m.async_exception, Ref()));
  return {};
}

namespace slow_path {

Slot link(Mutator& m) {
  const HiddenSteps hidden(m);
  const PhysicalFrame frame(m);
  return std::bit_cast<Slot>(link_instruction(m, frame.method(), frame.bci()).value_or_zero());
}

Slot new_instance(Mutator& m) { return slot_of(allocate_instance_for_instruction(m)); }

Slot new_array(Mutator& m, Slot length) {
  const Result<Class*> array_class = array_class_for_instruction(m);
  return array_class.ok() ? slot_of(allocate_array(m, *array_class.value(), from_slot<int32_t>(length))) : 0;
}

Slot new_multi_array(Mutator& m) { return slot_of(allocate_from_operands(m)); }

void select(Mutator& m, ExitFrame& call) {
  const Result<Method*> selected = select_method(m, from_slot<Ref>(call.argument(0)).cls(), *call.method);
  if (selected.ok()) call.method = selected.value();
}

Slot enter_monitor(Mutator& m, Slot object) {
  const Rooted rooted(m, from_slot<Ref>(object));
  hearth::enter_monitor(m, rooted, PhysicalFrame(m).tag());
  return 0;
}

bool exit_monitor(Thread& thread, Slot object, uint32_t frame_tag) {
  return try_exit_monitor(thread, from_slot<Ref>(object), frame_tag);
}

bool exit_method_monitors(Thread& thread, Slot method, uint32_t frame_tag) {
  const bool is_synchronized = from_low_address<Method>(static_cast<uint32_t>(method))->is_synchronized();
  return exit_monitors_of_frame(thread, frame_tag) == (is_synchronized ? 1 : 0);
}

void wake_successor(Thread& /*thread*/, Slot object) { wake_monitor_successor(from_slot<Ref>(object)); }

void throw_object(Mutator& m, Slot throwable) {
  m.pending_exception = from_slot<Ref>(throwable);
  if (m.pending_exception.is_null()) throw_null_pointer(m);
}

void throw_null_pointer(Mutator& m) { static_cast<void>(raise(m, Known::kNullPointerException)); }

void throw_division_by_zero(Mutator& m) { static_cast<void>(raise(m, Known::kArithmeticException, "/ by zero")); }

void throw_index_out_of_bounds(Mutator& m, Slot index, Slot array) {
  static_cast<void>(raise(m, Known::kArrayIndexOutOfBoundsException, "Index {} out of bounds for length {}",
                          from_slot<int32_t>(index), from_slot<Ref>(array).length()));
}

void throw_class_cast(Mutator& m, Slot object) {
  const PhysicalFrame frame(m);
  const Method& method = frame.method();
  const PoolEntry& entry = method.pool.get()[Instruction(method.code, frame.bci()).pool_index()];
  static_cast<void>(raise_class_cast(m, from_slot<Ref>(object).cls(), class_in(entry.link)));
}

void throw_foreign_receiver(Mutator& m, Slot object) {
  static_cast<void>(
      raise(m, Known::kIllegalAccessError, "Receiver class {} must be the current class or a subtype of interface {}",
            from_slot<Ref>(object).cls().external_name(), PhysicalFrame(m).method().holder->external_name()));
}

void throw_array_store(Mutator& m, Slot object) {
  static_cast<void>(raise(m, Known::kArrayStoreException, "{}", from_slot<Ref>(object).cls().external_name()));
}

void throw_illegal_monitor_state(Mutator& m) {
  static_cast<void>(raise(m, Known::kIllegalMonitorStateException, "current thread is not owner"));
}

}  // namespace slow_path
}  // namespace hearth
