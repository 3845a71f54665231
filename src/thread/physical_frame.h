#pragma once

#include <cstdint>

#include "thread/frame.h"
#include "thread/safepoint_table.h"
#include "thread/thread.h"

namespace hearth {

// A place in compiled code.
struct CompiledSite {
  const SafepointTable* table;  // Null in cold code.
  uint32_t position;            // The safepoint's offset in the table; in cold code, the bytecode index.
};

// What the walker must know about generated code. The layers that generate it fill this in at start-up.
struct CodeMap {
  const uint8_t* interpreter_start = nullptr;
  const uint8_t* interpreter_end = nullptr;
  const uint8_t* entry_return = nullptr;   // Where Java code returns to the entry stub.
  const uint8_t* redirected = nullptr;     // Where a redirected optimized frame returns to; it deoptimizes.
  const uint8_t* unpack_frames = nullptr;  // Pushes the frames that deoptimization has made, and resumes them.
  CompiledSite (*compiled_site)(const uint8_t* return_address) = nullptr;

  // Interpreter entries for a frame whose instruction and resume offset are set.
  const uint8_t* resume = nullptr;           // Runs the instruction.
  const uint8_t* resume_handler = nullptr;   // Likewise, after pushing the exception that is in the result register.
  const uint8_t* resume_throwing = nullptr;  // Throws that exception instead.
  const uint8_t* resume_after_monitorenter = nullptr;
  const uint8_t* resume_after_call[2][3] = {};  // By whether the instruction has five bytes, and by result slots.

  bool in_interpreter(const uint8_t* pc) const { return pc >= interpreter_start && pc < interpreter_end; }
};
inline constinit CodeMap code_map;

// A cursor over the machine frames that belong to a Java method, innermost first: those of generated code, and the
// exit frames that hold a callee's arguments. It rereads return addresses, so it survives their redirection.
class PhysicalFrame {
 public:
  explicit PhysicalFrame(const Thread& thread) { start_run(thread.exit_frame); }

  bool done() const { return exit_ == nullptr && callee_ == nullptr; }
  void next();

  // Not null if this frame is an exit frame; then only `tag` and `method` apply as well.
  ExitFrame* as_exit() const { return exit_; }
  FrameLink* pointer() const { return exit_ != nullptr ? &exit_->link : callee_->caller; }
  uint32_t tag() const { return static_cast<uint32_t>(address_of(pointer())); }
  const uint8_t*& pc() const { return callee_->return_address; }
  bool is_compiled() const { return exit_ == nullptr && !code_map.in_interpreter(pc()); }
  // How it called out; kArguments also stands for any call of a Java method.
  ExitKind stop() const { return stop_; }

  // Of a frame that is not optimized.
  Method& method() const;
  uint32_t bci() const;

  bool is_optimized() const { return exit_ == nullptr && site_.table != nullptr; }
  Safepoint safepoint() const { return {*site_.table, site_.position}; }
  bool for_each_activation(ActivationVisitor visit) const {
    if (is_optimized()) return site_.table->for_each_activation(site_.position, visit);
    return visit(method(), exit_ != nullptr ? 0 : bci());
  }
  // Where an optimized frame keeps a value that is in a register or a slot.
  Slot& place_of(const ValueLocation& value) const;
  // Of any value but a virtual object.
  Slot value_of(const ValueLocation& value) const;
  // Makes an optimized frame independent of its code.
  void redirect() const;

 private:
  void start_run(ExitFrame* exit);
  void step_to_caller_of(FrameLink* callee, ExitKind stop);

  ExitFrame* exit_ = nullptr;
  FrameLink* callee_ = nullptr;
  ExitKind stop_ = ExitKind::kArguments;
  CompiledSite site_ = {};
};

}  // namespace hearth
