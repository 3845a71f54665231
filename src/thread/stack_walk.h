#pragma once

#include <cstdint>
#include <optional>

#include "base/function_ref.h"
#include "model/method.h"
#include "thread/physical_frame.h"
#include "thread/thread.h"

namespace hearth {

// The Java method activations of a thread, innermost first. The thread is the current one, or is stopped. A cursor
// on the current thread stays valid across collections and calls into Java, and may be copied.
class FrameCursor {
 public:
  explicit FrameCursor(const Thread& thread) : frame_(thread) { arrive(); }

  bool done() const { return frame_.done(); }
  void next();
  // This activation and the rest; quicker than `next`. It uses the cursor up.
  void for_each_left(ActivationVisitor visit);

  Method& method() const;
  uint32_t bci() const;  // 0 for a native method.
  bool is_compiled() const { return frame_.is_compiled(); }
  bool is_inlined() const { return state_ && state_->caller(); }
  const PhysicalFrame& physical() const { return frame_; }
  // How many activations of the same physical frame lie below this one.
  uint32_t inlining_depth() const;
  // The reference in a local, or in an argument of a native method; nothing if the local holds no reference here.
  std::optional<Ref> reference_local(uint16_t index) const;
  // Each local, then each operand-stack slot that is live: (is_local, is_reference, bits).
  void for_each_slot(FunctionRef<void(bool, bool, Slot)> visit) const;
  // Whether this activation made the acquisition.
  bool holds(const LockRecord& lock) const;

 private:
  void arrive();

  PhysicalFrame frame_;
  std::optional<FrameState> state_;  // In an optimized frame.
};

// Every root of a stopped thread (some may hold null), and the loaders of the code that it is running or calling.
// Different threads may be visited in parallel.
void visit_thread_roots(Thread& thread, FunctionRef<void(Ref*)> visit_root,
                        FunctionRef<void(LoaderData&)> visit_loader);

}  // namespace hearth
