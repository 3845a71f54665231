#pragma once

// A debugger's wishes for one thread. Others touch them only while it is stopped.

#include <optional>
#include <vector>

#include "runtime/debugging.h"

namespace hearth {

// A method's activation, for as long as it lasts.
struct Activation {
  FrameLink* frame;
  uint32_t inlining_depth;

  bool operator==(const Activation&) const = default;
};
inline Activation activation_of(const FrameCursor& cursor) {
  return {cursor.physical().pointer(), cursor.inlining_depth()};
}

// Whether the thread has stopped in a call that its top frame has made, before the callee has done anything.
inline bool is_making_call(const Thread& thread) {
  const ExitFrame* exit = thread.exit_frame;
  return exit != nullptr && exit->kind == ExitKind::kArguments && exit->link.return_address != code_map.entry_return;
}

// A Java value that survives collections.
class KeptValue {
 public:
  KeptValue(Slot bits, bool is_reference);
  KeptValue(KeptValue&& other) noexcept : bits_(other.bits_), root_(std::exchange(other.root_, nullptr)) {}
  KeptValue& operator=(KeptValue&& other) noexcept;
  ~KeptValue();

  Slot get() const { return root_ != nullptr ? to_slot(*root_) : bits_; }

 private:
  Slot bits_;
  Ref* root_;
};

struct DebuggedThread {
  struct WatchedFrame {
    Activation activation;
    const void* watcher;
  };
  struct DeferredLocal {
    Activation activation;
    uint32_t slot;
    KeptValue value;
  };
  struct EarlyEnd {
    Activation activation;
    std::optional<KeptValue> result;  // Absent if the call is to be made again.
  };
  // The call that the next instruction's frame makes again. No collection comes between.
  struct RepeatedCall {
    uint32_t bci;
    std::vector<Slot> arguments;
  };

  // Made on first use.
  static DebuggedThread& of(Thread& thread);
  // Sets the thread's requests and stops from the fields.
  void publish(Thread& thread) const;

  bool steps = false;
  bool reports_calls = false;
  bool has_entered = false;  // The next instruction is the first of a call.
  uint32_t hidden_steps = 0;
  std::vector<WatchedFrame> watched_frames;
  std::vector<DeferredLocal> deferred_locals;
  std::optional<EarlyEnd> early_end;
  std::optional<RepeatedCall> repeated_call;
  std::optional<KeptValue> reported_exception;  // Until it is caught.
};

// Tells the listener that the top frame is ending.
void report_exit(Mutator& m, std::optional<Slot> result);
// Carries out `early_end` and `repeated_call`, from a stop.
Continuation end_early(Mutator& m);
Continuation repeat_call(Mutator& m);

}  // namespace hearth
