#include "runtime/unwinding.h"

#include <optional>

#include "codecache/code_cache.h"
#include "model/profile.h"
#include "runtime/debugging.h"
#include "runtime/deoptimization.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/monitors.h"
#include "thread/baseline_slots.h"
#include "thread/physical_frame.h"

namespace hearth {
namespace {

Continuation enter_handler(const PhysicalFrame& frame, uint32_t handler_bci, Ref exception) {
  const Method& method = frame.method();
  FrameLink* pointer = frame.pointer();
  if (frame.is_compiled()) {
    const Body& body = *find_body(frame.pc());
    if (const uint8_t* handler = body.entry_at(handler_bci)) {
      baseline_frame::at<Slot>(pointer, baseline_frame::slot_offset(method.max_locals)) = to_slot(exception);
      frame.pc() = handler;
      return {0, address_of(pointer) - body.frame_size()};
    }
  }
  set_resume_point(pointer, method, handler_bci, method.max_locals);
  frame.pc() = code_map.resume_handler;
  return {to_slot(exception), address_of(pointer) + baseline_frame::slot_offset(method.max_locals - 1)};
}

// JVMS 2.11.10: a frame that is left must have held exactly its own monitor.
void release_monitors(Mutator& m, const PhysicalFrame& frame, Rooted& exception) {
  const Method& method = frame.method();
  if (!method.has(Method::kUsesMonitors)) return;
  if (exit_monitors_of_frame(m, frame.tag()) <= (method.is_synchronized() ? 1 : 0)) return;
  static_cast<void>(raise(m, Known::kIllegalMonitorStateException));
  exception.set(m.take_exception());
}

std::optional<Continuation> unwind_baseline_frame(Mutator& m, const PhysicalFrame& frame, Rooted& exception) {
  Method& method = frame.method();
  if (const auto handler =
          method.info->handler_count != 0 ? find_handler(m, method, frame.bci(), exception) : std::nullopt) {
    const MethodState* state = method.lazy_state.acquire();
    if (state != nullptr && state->profile != nullptr) Profile::record_trap(method, *handler, Trap::kHandlerEntered);
    if (is_debuggable) report_catch(m, exception, method, *handler);
    return enter_handler(PhysicalFrame(m), *handler, *exception);
  }
  if (is_debuggable) report_unwound_frame(m);
  release_monitors(m, frame, exception);
  return std::nullopt;
}

std::optional<Continuation> unwind_optimized_frame(Mutator& m, const PhysicalFrame& frame, Rooted& exception,
                                                   bool is_followed) {
  const Safepoint safepoint = frame.safepoint();
  if (is_debuggable && is_observed(m, frame) && safepoint.innermost().resume != Resume::kLeaving)
    return deoptimize_and_throw(m, exception);
  if (const Body* body = safepoint.catch_offset != 0 && !is_followed ? find_body(frame.pc()) : nullptr) {
    frame.pc() = body->code() + safepoint.catch_offset;
    return Continuation{to_slot(*exception), address_of(frame.pointer()) - body->frame_size()};
  }
  for (std::optional<FrameState> state = safepoint.innermost(); state && state->resume != Resume::kLeaving;
       state = state->caller()) {
    if (state->method->info->handler_count == 0) continue;
    if (const auto handler = find_handler(m, *state->method, state->bci, exception)) {
      if (!is_followed) on_trap(Trap::kHandlerEntered, *state->method, *handler, find_body(frame.pc()));
      return deoptimize_and_throw(m, exception);
    }
  }
  if (m.lock_top != m.lock_base) exit_monitors_of_frame(m, frame.tag());
  return std::nullopt;
}

}  // namespace

std::optional<uint32_t> find_handler(Mutator& m, Method& method, uint32_t bci, Rooted& exception) {
  for (const ExceptionHandler handler : method.version->file.exception_table(*method.info)) {
    if (!handler.covers(bci)) continue;
    if (handler.catch_type_index == 0) return handler.handler_bci;
    const Result<Class*> type = resolve_class(m, *method.version, *method.holder, handler.catch_type_index);
    if (!type.ok()) {
      exception.set(m.take_exception());
    } else if (exception->cls().is_subtype_of(*type.value())) {
      return handler.handler_bci;
    }
  }
  return std::nullopt;
}

Continuation unwind(Mutator& m) {
  Rooted exception(m, m.take_exception());
  m.poll();  // A loop can be made of handlers alone.
  const bool is_followed = is_debuggable && report_throw(m, exception);
  FrameLink& link = m.exit_frame->link;
  // Each round leaves the exit frame linked to the frame in question, so the stack stays walkable.
  for (; link.return_address != code_map.entry_return; link = *link.caller) {
    const PhysicalFrame frame(m);
    const auto handled = frame.is_optimized() ? unwind_optimized_frame(m, frame, exception, is_followed)
                                              : unwind_baseline_frame(m, frame, exception);
    if (handled) return *handled;
  }
  m.pending_exception = *exception;
  return {0, address_of(link.caller) - kEntryFrameSize};
}

}  // namespace hearth
