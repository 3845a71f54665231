// Where and why the interpreter stops.

#include <algorithm>

#include "base/lock.h"
#include "classfile/instruction.h"
#include "codecache/sweeper.h"
#include "heap/global_refs.h"
#include "model/loader_data.h"
#include "runtime/debugging/debugged_thread.h"
#include "runtime/exceptions.h"
#include "runtime/invalidation.h"
#include "runtime/native_methods.h"
#include "runtime/slow_paths.h"
#include "thread/baseline_slots.h"

namespace hearth {
namespace {

// The methods whose stops have changed in this stopped world.
constinit Immortal<std::vector<Method*>> changed_methods;

std::span<uint8_t> stops_of(Method& method) {
  uintptr_t& stops = method.state().stops;
  if (stops == 0) stops = address_of(method.storage().allocate(method.code_length())) - address_of(method.code);
  return {reinterpret_cast<uint8_t*>(stops + address_of(method.code)), method.code_length()};
}

// A call goes to whatever entry its method has. This one is never in a frame at a safepoint.
Method* new_shim(const void* entry) {
  Method* shim = LoaderData::boot().make_array<Method>(1).data();
  shim->entry = entry;
  return shim;
}

bool is_ending_early(Mutator& m) {
  const std::optional<DebuggedThread::EarlyEnd>& end = m.debugging->early_end;
  return end && end->activation == Activation{PhysicalFrame(m).pointer(), 0};
}

Slot returned_value(const Thread& thread, const Method& method) {
  const BaselineSlots slots{PhysicalFrame(thread)};
  return method.result == BasicType::kVoid ? 0 : slots[slots.count() - 1];
}

}  // namespace

KeptValue::KeptValue(Slot bits, bool is_reference)
    : bits_(bits), root_(is_reference && bits != 0 ? new_global_root(from_slot<Ref>(bits)) : nullptr) {}

KeptValue& KeptValue::operator=(KeptValue&& other) noexcept {
  bits_ = other.bits_;
  std::swap(root_, other.root_);
  return *this;
}

KeptValue::~KeptValue() {
  if (root_ != nullptr) delete_global_root(root_);
}

DebuggedThread& DebuggedThread::of(Thread& thread) {
  if (thread.debugging == nullptr) thread.debugging = new DebuggedThread;
  return *thread.debugging;
}

void DebuggedThread::publish(Thread& thread) const {
  thread.debugger_stops = (steps || has_entered || early_end || repeated_call ? kStopAtNextInstruction : 0) |
                          (reports_calls || !watched_frames.empty() ? kStopAtReturns : 0);
  steps || reports_calls ? thread.request(kTraceRequest) : static_cast<void>(thread.clear(kTraceRequest));
}

void end_debugging(Thread& thread) {
  thread.clear(kTraceRequest);
  thread.debugger_stops = 0;
  delete std::exchange(thread.debugging, nullptr);
}

void set_stop(Method& method, uint32_t bci, bool stops) {
  stops_of(method)[bci] = stops ? 1 : 0;
  changed_methods->push_back(&method);
}

void apply_stops(const StoppedWorld& world) {
  std::vector<Method*> switched;
  for (Method* method : std::exchange(*changed_methods, {})) {
    const bool has_stops = std::ranges::any_of(stops_of(*method), [](uint8_t stop) { return stop != 0; });
    if (has_stops == method->has(Method::kDebugged)) continue;
    method->flags ^= Method::kDebugged;
    switched.push_back(method);
  }
  if (switched.empty()) return;
  discard_code_of(world, switched, "a debugger stops in it, or in a method that it had inlined");
  for (Method* method : switched) {
    method->counter = 0;
    if (!method->is_superseded()) method->entry = Method::first_entry;
  }
}

void set_tracing(Thread& thread, bool steps, bool reports_calls) {
  if (thread.debugging == nullptr && !steps && !reports_calls) return;
  DebuggedThread& state = DebuggedThread::of(thread);
  state.steps = steps;
  state.reports_calls = reports_calls;
  state.publish(thread);
  for (PhysicalFrame frame(thread); (steps || reports_calls) && !frame.done(); frame.next()) leave_compiled_code(frame);
}

bool must_stay_interpreted(const Thread& thread) {
  const PhysicalFrame frame(thread);
  return frame.method().has(Method::kDebugged) || is_observed(thread, frame);
}

void trace_call(Mutator& m, ExitFrame& call, bool may_interpret) {
  if (m.debugging == nullptr || m.pending_exception) return;
  static Method* const tracing_shim = new_shim(traced_entry);
  static Method* const skipping_shim = new_shim(skipping_entry);
  if (m.debugging->early_end && is_making_call(m) &&
      m.debugging->early_end->activation == activation_of(FrameCursor(m))) {
    call.method = skipping_shim;
    return;
  }
  const Method& method = *call.method;
  if (!may_interpret || (m.requests & kTraceRequest) == 0 || method.code == nullptr) return;
  if (address_of(&call) - sizeof(Slot) * (method.max_locals + method.max_stack) < m.stack_limit)
    return static_cast<void>(raise_stack_overflow(m));
  m.traced_callee = std::exchange(call.method, tracing_shim);
  m.debugging->has_entered = true;
  m.debugging->publish(m);
}

void report_native_entry(Mutator& m) {
  if (m.debugging->reports_calls) debugger_listener->method_entered(m, PhysicalFrame(m).method());
}

void report_native_exit(Mutator& m, Slot result) {
  report_exit(m, m.pending_exception ? std::nullopt : std::optional(result));
}

Slot call_vm_native_visibly(Mutator& m, ExitFrame& frame) {
  const Method& method = *frame.method;
  const auto is_traced = [&] { return (m.requests & kTraceRequest) != 0 && method.is_native(); };
  if (is_traced()) report_native_entry(m);
  const Slot result = reinterpret_cast<VmNative>(const_cast<void*>(method.lazy_state->vm_native))(m, frame);
  if (!is_traced()) return result;
  const KeptValue kept(result, method.result == BasicType::kReference && m.pending_exception.is_null());
  report_native_exit(m, result);
  return kept.get();
}

HiddenSteps::HiddenSteps(Thread& thread) : state_(thread.debugging) {
  if (state_ != nullptr) ++state_->hidden_steps;
}

HiddenSteps::~HiddenSteps() {
  if (state_ != nullptr) --state_->hidden_steps;
}

void report_exit(Mutator& m, std::optional<Slot> result) {
  DebuggedThread& state = *m.debugging;
  Method& method = PhysicalFrame(m).method();
  const Activation activation{PhysicalFrame(m).pointer(), 0};
  const Rooted object(m, result && method.result == BasicType::kReference ? from_slot<Ref>(*result) : Ref());
  if (state.reports_calls) debugger_listener->method_exited(m, method, result, object);
  // The listener may watch the frame again, which comes too late.
  std::vector<const void*> watchers;
  const auto take = [&](const DebuggedThread::WatchedFrame& each) {
    if (each.activation == activation) watchers.push_back(each.watcher);
    return each.activation == activation;
  };
  std::erase_if(state.watched_frames, take);
  for (const void* watcher : watchers) debugger_listener->frame_popped(m, watcher, method, !result);
  std::erase_if(state.watched_frames, take);
  if (!result && is_ending_early(m)) state.early_end.reset();
  state.publish(m);
}

// Each report may change the state, and what is asked for during one applies to those that follow it.
Continuation slow_path::stop_for_debugger(Mutator& m) {
  DebuggedThread& state = DebuggedThread::of(m);
  if (state.repeated_call) return repeat_call(m);
  Method& method = PhysicalFrame(m).method();
  const uint32_t bci = PhysicalFrame(m).bci();
  const bool has_entered = std::exchange(state.has_entered, false);
  state.publish(m);
  if (has_entered && state.reports_calls) debugger_listener->method_entered(m, method);
  if (state.steps && state.hidden_steps == 0 && !is_ending_early(m)) debugger_listener->stepped(m, method, bci);
  if (method.has(Method::kDebugged) && stops_of(method)[bci] != 0 && !is_ending_early(m))
    debugger_listener->reached_stop(m, method, bci);
  if (!serve_poll(m).ok()) return {};
  if (has_flag(Instruction(method.code, bci).opcode(), kReturns) && (m.debugger_stops & kStopAtReturns) != 0 &&
      !is_ending_early(m)) {
    report_exit(m, returned_value(m, method));
  }
  return is_ending_early(m) ? end_early(m) : Continuation{};
}

}  // namespace hearth
