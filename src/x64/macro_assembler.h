#pragma once

// The sequences that all tiers and stubs share. Any of them may use the scratch registers and the flags.

#include <cstddef>
#include <cstdint>

#include "model/class.h"
#include "thread/frame.h"
#include "thread/thread.h"
#include "x64/assembler.h"
#include "x64/stubs.h"

namespace hearth::x64 {

#define THREAD_FIELD(name) (r15 + offsetof(Thread, name))

// Frames up to this size are covered by comparing the stack pointer itself with the limit.
inline constexpr uint32_t kSmallFrameSize = 2048;

class MacroAssembler : public Assembler {
 public:
  void call_stub(Stub stub) { call_fixed(address_of(stub)); }
  void jump_stub(Stub stub, When condition = When::kAlways) { jump_fixed(condition, address_of(stub)); }
  // Clobbers rax.
  template <class Function>
  void call_cpp(Function* function) {
    mov(rax, reinterpret_cast<uintptr_t>(function));
    call(rax);
  }

  // The shortest way that leaves the flags alone.
  void load_constant(const Reg64& destination, uint64_t value);
  uint32_t class_symbol(const Class& cls) { return symbol(Symbol::Kind::kClass, low_address(&cls)); }
  uint32_t method_symbol(const Method& method) { return symbol(Symbol::Kind::kMethod, low_address(&method)); }
  void load_class(const Reg64& destination, const Reg64& object) {
    on_field(kLoad, destination.getIdx(), object.getIdx(), kClassOffset, false);
  }

  // Extends to an int as the type demands; floats and doubles as bits.
  void load_value(BasicType type, const Reg64& destination, const RegExp& source);
  void store_value(BasicType type, const RegExp& destination, const Reg64& source);
  // Cuts an int down to what a boolean, byte, char or short can hold.
  void narrow(BasicType type, const Reg64& value);
  // A card that other threads may be marking too is read first, so that its cache line need not change hands.
  void mark_card(const RegExp& slot, bool may_be_shared = false);
  void mark_static_card(uint32_t field_address);
  void full_fence();

  // The first instructions of a method: the stack check, which is also its poll.
  void check_entry(uint32_t frame_size);
  void count_entry();
  void poll(Label slow);

  // Bump the allocation buffer by the number of 8-byte words in r10, or by a constant. The caller stores the class.
  void bump_allocate(const Reg64& result, Label slow);
  void bump_allocate(const Reg64& result, uint32_t words, Label slow);
  // Puts an array's size in words in r10. A negative shift stands for the one in cl.
  void array_words(const Reg64& length, int element_shift, Label slow);

  // Sets the zero flag if the Class in r10 is a subtype of `super`.
  void test_subtype(const Class& super);

  // Java's conversion of a float or double, which saturates.
  void convert_to_integer(const Reg64& destination, bool to_long, const Xmm& source, bool from_double);
  void float_remainder(const Xmm& destination, const Xmm& dividend, const Xmm& divisor, bool is_wide);
  // Of rax by `divisor`, which is not zero, rax or rdx; to rax and rdx. Overflow wraps.
  void divide(const Reg64& divisor, bool is_wide);

  // An exit frame with no arguments; leaves the stack aligned for C++.
  void enter_exit_frame(ExitKind kind);
  // An exit frame that holds the argument registers and rbx, with the stack pointer `extra` bytes below it.
  void enter_argument_frame(ExitKind kind, uint32_t extra = 0);
  // Leaves the frame, and goes to ThrowPending if an exception is pending.
  void leave_exit_frame();

  // Finishes fixed code.
  const uint8_t* install();

 private:
  void commit_allocation(Label slow);
};

inline constexpr int32_t kExitFrameStart = -static_cast<int32_t>(offsetof(ExitFrame, link));
// A field of the exit frame that rbp points into.
#define EXIT_FIELD(name) (rbp + (kExitFrameStart + static_cast<int32_t>(offsetof(ExitFrame, name))))

}  // namespace hearth::x64
