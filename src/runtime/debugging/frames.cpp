// A debugger's changes to frames.

#include <algorithm>

#include "classfile/instruction.h"
#include "classfile/local_types.h"
#include "codecache/sweeper.h"
#include "runtime/debugging/debugged_thread.h"
#include "runtime/deoptimization.h"
#include "runtime/monitors.h"
#include "thread/baseline_slots.h"

namespace hearth {
namespace {

Slot& slot_in(FrameLink* frame, uint32_t index) {
  return baseline_frame::at<Slot>(frame, baseline_frame::slot_offset(static_cast<int32_t>(index)));
}

// The frame is about to start an instruction, or a call that can still be skipped.
bool can_end_early(const Thread& thread, const FrameCursor& top) {
  return !top.done() && top.physical().as_exit() == nullptr &&
         (is_making_call(thread) || top.physical().stop() == ExitKind::kBeforeInstruction ||
          top.physical().stop() == ExitKind::kSavedRegisters);
}

// Whether the callee's locals still hold what the caller's instruction takes.
bool can_repeat(const FrameCursor& caller, const FrameCursor& callee) {
  const Method& method = callee.method();
  if (caller.done() || caller.method().code == nullptr || caller.physical().stop() != ExitKind::kArguments)
    return false;
  if (caller.physical().pointer() != callee.physical().pointer() &&
      callee.physical().pointer()->return_address == code_map.entry_return) {
    return false;
  }
  const Instruction call(caller.method().code, caller.bci());
  const ClassFile& file = caller.method().version->file;
  if (call.opcode() == Bytecode::k_invokedynamic || file.member_ref(call.pool_index()).name != method.name() ||
      file.referenced_descriptor(call.pool_index()) != method.descriptor()) {
    return false;
  }
  const LocalTypes types(method.version->file, *method.info);
  for (uint32_t slot = 0; slot < method.argument_slots; ++slot) {
    if (types.at(0, slot) != BasicType::kVoid && types.at(0, slot) != types.at(callee.bci(), slot)) return false;
  }
  return true;
}

bool ask_for_early_end(Thread& thread, const FrameCursor& top, std::optional<KeptValue> result) {
  DebuggedThread& state = DebuggedThread::of(thread);
  if (state.early_end) return false;
  state.early_end = {activation_of(top), std::move(result)};
  state.publish(thread);
  leave_compiled_code(top.physical());
  return true;
}

}  // namespace

bool watch_frame(Thread& thread, const FrameCursor& frame, const void* watcher) {
  DebuggedThread& state = DebuggedThread::of(thread);
  const Activation activation = activation_of(frame);
  for (const DebuggedThread::WatchedFrame& each : state.watched_frames) {
    if (each.activation == activation && each.watcher == watcher) return false;
  }
  state.watched_frames.push_back({activation, watcher});
  state.publish(thread);
  leave_compiled_code(frame.physical());
  return true;
}

bool is_observed(const Thread& thread, const PhysicalFrame& frame) {
  const DebuggedThread* state = thread.debugging;
  if (state == nullptr) return false;
  const auto is_here = [&](const auto& each) { return each.activation.frame == frame.pointer(); };
  return state->steps || state->reports_calls || std::ranges::any_of(state->watched_frames, is_here) ||
         std::ranges::any_of(state->deferred_locals, is_here) || (state->early_end && is_here(*state->early_end));
}

Slot read_local(Thread& thread, const FrameCursor& frame, uint32_t slot) {
  Slot value = 0;
  uint32_t index = 0;
  frame.for_each_slot([&](bool /*is_local*/, bool /*is_reference*/, Slot bits) {
    if (index++ == slot) value = bits;
  });
  for (const DebuggedThread::DeferredLocal& each : DebuggedThread::of(thread).deferred_locals) {
    if (each.activation == activation_of(frame) && each.slot == slot) value = each.value.get();
  }
  return value;
}

void write_local(Thread& thread, const FrameCursor& frame, uint32_t slot, Slot value, bool is_reference) {
  if (frame.physical().is_optimized()) {
    DebuggedThread::of(thread).deferred_locals.push_back({activation_of(frame), slot, {value, is_reference}});
    leave_compiled_code(frame.physical());
  } else {
    slot_in(frame.physical().pointer(), slot) = value;
  }
}

void adopt_deoptimized_frames(Thread& thread, std::span<FrameLink* const> frames, std::span<Slot> slots) {
  DebuggedThread& state = *thread.debugging;
  const auto adopt = [&](Activation& activation) {
    if (activation.frame == frames[0]) activation = {frames[activation.inlining_depth], 0};
  };
  for (DebuggedThread::WatchedFrame& each : state.watched_frames) adopt(each.activation);
  if (state.early_end) adopt(state.early_end->activation);
  for (const DebuggedThread::DeferredLocal& each : state.deferred_locals) {
    if (each.activation.frame != frames[0]) continue;
    const Slot* place = &slot_in(frames[each.activation.inlining_depth], each.slot);
    slots[reinterpret_cast<const Slot*>(frames[0]) - place - 1] = each.value.get();
  }
  std::erase_if(state.deferred_locals, [&](const auto& each) { return each.activation.frame == frames[0]; });
}

bool return_early(Thread& thread, Slot value) {
  const FrameCursor top(thread);
  return can_end_early(thread, top) &&
         ask_for_early_end(thread, top, KeptValue(value, top.method().result == BasicType::kReference));
}

bool pop_frame(Thread& thread) {
  const FrameCursor top(thread);
  if (!can_end_early(thread, top)) return false;
  FrameCursor caller = top;
  caller.next();
  if (!can_repeat(caller, top) || !ask_for_early_end(thread, top, std::nullopt)) return false;
  leave_compiled_code(caller.physical());
  return true;
}

Continuation end_early(Mutator& m) {
  DebuggedThread& state = *m.debugging;
  const std::optional<KeptValue> result = std::exchange(state.early_end, std::nullopt).value().result;
  if (result) report_exit(m, result->get());
  FrameCursor cursor(m);
  FrameLink* frame = cursor.physical().pointer();
  exit_monitors_of_frame(m, cursor.physical().tag());
  if (!result) {
    const Slot* first = &slot_in(frame, 0);
    std::vector<Slot> arguments(std::reverse_iterator(first + 1),
                                std::reverse_iterator(first + 1 - cursor.method().argument_slots));
    cursor.next();
    state.repeated_call = {cursor.bci(), std::move(arguments)};
    std::erase_if(state.watched_frames, [&](const auto& each) { return each.activation.frame == frame; });
  }
  state.publish(m);
  m.exit_frame->link = *frame;
  return {result ? result->get() : 0, address_of(frame + 1)};
}

// The caller has taken a worthless result, and has stopped at the instruction after its call.
Continuation repeat_call(Mutator& m) {
  static thread_local DebuggedThread::RepeatedCall call;
  static thread_local UnpackedFrames unpacked;
  call = std::exchange(m.debugging->repeated_call, std::nullopt).value();
  m.debugging->publish(m);
  const PhysicalFrame frame(m);
  FrameLink* pointer = frame.pointer();
  const uint32_t below = BaselineSlots(frame).count() - slot_count(result_type_at(frame.method(), call.bci));
  set_resume_point(pointer, frame.method(), call.bci, below + call.arguments.size());
  unpacked = {0, pointer, code_map.resume, call.arguments.data(), call.arguments.data() + call.arguments.size()};
  frame.pc() = call.arguments.empty() ? code_map.resume : code_map.unpack_frames;
  return {address_of(&unpacked), address_of(&slot_in(pointer, below) + 1)};
}

}  // namespace hearth
