#pragma once

// Calls from Java code to a JNI function. The frame is a kNative exit frame with a JniFrame's fields below it.

#include <cstdint>

#include "model/method.h"
#include "thread/frame.h"
#include "thread/thread.h"

namespace hearth {

struct JniFrame {
  Slot result;  // Kept here while the thread leaves native state.
  // The jclass of a static method. A mirror neither moves nor dies while its method runs, so this is no root.
  Slot mirror;
  LocalRefs::Marks outer_marks;
  ExitFrame exit;
};

// Arguments as the System V ABI wants them.
struct NativeArguments {
  static constexpr int kIntegerRegisters = 6;
  static constexpr int kFloatRegisters = 8;
  static constexpr int kMaxStackSlots = 256;

  uint64_t integers[kIntegerRegisters];
  uint64_t floats[kFloatRegisters];
  uint64_t stack[kMaxStackSlots];
};

// Hands out the places of successive arguments.
class NativeArgumentOrder {
 public:
  enum class Area { kInteger, kFloat, kStack };
  struct Place {
    Area area;
    int index;
  };

  Place next(BasicType type) {
    if (type == BasicType::kFloat || type == BasicType::kDouble) {
      if (floats_ < NativeArguments::kFloatRegisters) return {Area::kFloat, floats_++};
    } else if (integers_ < NativeArguments::kIntegerRegisters) {
      return {Area::kInteger, integers_++};
    }
    return {Area::kStack, stack_++};
  }

 private:
  int integers_ = 0;
  int floats_ = 0;
  int stack_ = 0;
};

// The general way in, for any signature: finds the function, locks if the method is synchronized, and marshals.
// Returns the function, or null with an exception pending.
const void* prepare_jni_call(Mutator& m, JniFrame& frame, NativeArguments& arguments);
// The way out, when the thread has been asked to stop, is traced, or the method is synchronized.
void finish_jni_call(Mutator& m, JniFrame& frame);

}  // namespace hearth
