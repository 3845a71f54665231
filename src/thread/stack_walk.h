#pragma once

#include <cstdint>
#include <optional>

#include "base/function_ref.h"
#include "model/method.h"
#include "thread/frame.h"
#include "thread/thread.h"

namespace hearth {

class Body;

// What the walker must know about generated code. The layers that generate it fill this in at start-up.
struct CodeMap {
  const uint8_t* interpreter_start = nullptr;
  const uint8_t* interpreter_end = nullptr;
  const uint8_t* entry_return = nullptr;  // Where Java code returns to the entry stub.
  // The bytecode index of the call or trap in compiled code that has this return address.
  uint32_t (*compiled_bci)(const uint8_t* return_address) = nullptr;

  bool in_interpreter(const uint8_t* pc) const { return pc >= interpreter_start && pc < interpreter_end; }
};
inline constinit CodeMap code_map;

// The Java method activations of a thread, innermost first. The thread is the current one, or is stopped. A cursor
// on the current thread stays valid across collections and calls into Java, and may be copied.
class FrameCursor {
 public:
  explicit FrameCursor(const Thread& thread) { start_run(thread.exit_frame); }

  bool done() const { return frame_ == nullptr; }
  void next();

  Method& method() const;
  uint32_t bci() const;  // 0 for a native method.
  bool is_compiled() const { return !is_native_ && !code_map.in_interpreter(pc_); }
  // The reference in a local, or in an argument of a native method; nothing if the local holds no reference here.
  std::optional<Ref> reference_local(uint16_t index) const;
  // Each local, then each operand-stack slot that is live: (is_local, is_reference, bits).
  void for_each_slot(FunctionRef<void(bool, bool, Slot)> visit) const;
  // Whether this activation made the acquisition.
  bool holds(const LockRecord& lock) const { return lock.frame_tag() == static_cast<uint32_t>(address_of(frame_)); }

 private:
  void start_run(ExitFrame* exit);
  void step_to_caller_of(FrameLink* callee);

  FrameLink* frame_ = nullptr;
  const uint8_t* pc_ = nullptr;
  ExitKind stop_ = ExitKind::kArguments;  // How much of the operand stack is live.
  bool is_native_ = false;
};

// Every root of a stopped thread (some may hold null), and every method that it is running or calling.
// Different threads may be visited in parallel.
void visit_thread_roots(Thread& thread, FunctionRef<void(Ref*)> visit_root, FunctionRef<void(Method&)> visit_method);

}  // namespace hearth
