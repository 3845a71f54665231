#pragma once

// The calling convention and the layout of frames.
//
// Arguments are untyped Slots: the first six in registers, the rest on the stack, popped by the caller. The callee's
// Method is in a register and the result comes back as a Slot. Every frame saves its caller's frame pointer; no other
// register survives a call. Java frames come in runs: an entry frame (C++ calls Java) below, an exit frame above.

#include <cstddef>
#include <cstdint>

#include "model/method.h"
#include "model/slot.h"

namespace hearth {

// What a frame pointer points at.
struct FrameLink {
  FrameLink* caller;
  const uint8_t* return_address;
};

// The frame of the interpreter and of cold code, as offsets from the frame pointer. The locals come first and the
// operand stack follows them, both toward lower addresses. Cold code keeps only the method up to date.
namespace baseline_frame {
inline constexpr int32_t kMethod = -8;        // 32 bits.
inline constexpr int32_t kResumeOffset = -4;  // 32 bits: the stack pointer after a call, less the frame pointer.
inline constexpr int32_t kInstruction = -16;  // The address of the current bytecode.
inline constexpr int32_t kFirstSlot = -24;
inline constexpr int32_t kFixedSize = 16;

constexpr int32_t slot_offset(int32_t index) { return kFirstSlot - 8 * index; }

template <class T>
T& at(FrameLink* frame, int32_t offset) {
  return *reinterpret_cast<T*>(address_of(frame) + offset);
}
}  // namespace baseline_frame

// Why Java code called out, which says what is live in the frame that did.
enum class ExitKind : uint32_t {
  kBeforeInstruction,  // The instruction has not run: its whole operand stack is in the frame.
  kThrowing,           // The operand stack is dead.
  kSavedRegisters,     // Optimized code, whose registers are in a RegisterFrame.
  kReturned,           // The caller is in a call whose callee has gone.
  kArguments,          // A call has left the caller, but the callee has no frame yet. The arguments are here.
  kNative,             // As kArguments, but this is the callee's frame, and it shows in stack traces.
};

struct ExitFrame {
  Slot register_arguments[kRegisterArguments];  // Only for kArguments and kNative, as is `method`.
  LowPtr<Method> method;
  ExitKind kind;
  FrameLink link;

  Slot& argument(int index) {
    return index < kRegisterArguments ? register_arguments[index]
                                      : reinterpret_cast<Slot*>(this + 1)[index - kRegisterArguments];
  }
};

// The general registers by their numbers, then the low halves of the floating-point ones.
struct RegisterFrame {
  static RegisterFrame& around(FrameLink* link) {
    return *reinterpret_cast<RegisterFrame*>(address_of(link) - offsetof(RegisterFrame, exit.link));
  }

  Slot registers[32];
  ExitFrame exit;
};

// The entry frame keeps the exit frame of the previous run at this offset from its frame pointer.
inline constexpr int32_t kEntryFramePreviousExit = -8;
inline constexpr int32_t kEntryFrameSize = 48;  // With the registers that C++ expects to be preserved.

}  // namespace hearth
