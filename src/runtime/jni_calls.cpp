#include "runtime/jni_calls.h"

#include "model/class.h"
#include "runtime/debugging.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"
#include "runtime/native_methods.h"

namespace hearth {
namespace {

uint32_t tag_of(const JniFrame& frame) { return static_cast<uint32_t>(address_of(&frame.exit.link)); }

void marshal(Mutator& m, JniFrame& frame, NativeArguments& arguments) {
  NativeArgumentOrder order;
  const auto pass = [&](BasicType type, uint64_t bits) {
    const auto [area, index] = order.next(type);
    using Area = NativeArgumentOrder::Area;
    (area == Area::kInteger ? arguments.integers
     : area == Area::kFloat ? arguments.floats
                            : arguments.stack)[index] = bits;
  };
  const Method& method = *frame.exit.method;
  pass(BasicType::kLong, address_of(&m));
  if (method.is_static()) pass(BasicType::kReference, address_of(&frame.mirror));
  for (int index = 0; index < method.argument_count; ++index) {
    const BasicType type = method.arguments.get()[index].type;
    Slot& slot = frame.exit.argument(index);
    pass(type, type == BasicType::kReference && slot != 0 ? address_of(&slot) : slot);
  }
}

Slot result_of(const JniFrame& frame) {
  const Ref* root = reinterpret_cast<const Ref*>(align_down(frame.result, alignof(Ref)));  // Less the handle's kind.
  return frame.exit.method->result == BasicType::kReference && root != nullptr ? to_slot(*root) : frame.result;
}

}  // namespace

void set_jni_function(Method& method, const void* function) { store_release(method.state().jni_function, function); }

const void* prepare_jni_call(Mutator& m, JniFrame& frame, NativeArguments& arguments) {
  Method& method = *frame.exit.method;
  const void* function = load_acquire(method.state().jni_function);
  if (function == nullptr) {
    const Result<const void*> found = native_binder->find_jni_function(m, method);
    if (!found.ok()) return nullptr;
    function = found.value();
    set_jni_function(method, function);
  }
  frame.mirror = to_slot(method.holder->mirror);
  if (method.is_synchronized()) {
    enter_monitor(m, Handle(root_in(method.is_static() ? frame.mirror : frame.exit.argument(0))), tag_of(frame));
  }
  if ((m.requests & kTraceRequest) != 0) report_native_entry(m);
  marshal(m, frame, arguments);
  return function;
}

void finish_jni_call(Mutator& m, JniFrame& frame) {
  m.enter();
  if ((m.requests & kTraceRequest) != 0) report_native_exit(m, m.pending_exception ? 0 : result_of(frame));
  if (frame.exit.method->is_synchronized()) exit_monitors_of_frame(m, tag_of(frame));
}

}  // namespace hearth
