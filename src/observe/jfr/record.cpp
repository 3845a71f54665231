#include "observe/jfr/record.h"

#include "observe/jfr/store.h"

namespace hearth::jfr {

void write_event(Type type, const Occasion& occasion, FunctionRef<void(Fields&)> put_fields) {
  const TypeInfo& info = info_of(type);
  const Thread* current = Thread::current();
  const Thread* stack_owner = occasion.stack_owner != nullptr ? occasion.stack_owner : current;
  const bool has_stack = info.has_stack_trace && settings_of(type).has_stack_trace && stack_owner != nullptr;
  const CapturedStack stack = has_stack ? CapturedStack(*stack_owner, 0, stack_depth) : CapturedStack();
  // A compiler that has left the VM for a while must not read its java.lang.Thread.
  const bool is_known = current != nullptr && (current->state == Thread::kRunning || current->java_thread.is_null());

  auto store = lock_store();
  if (!store->is_recording || (is_known && info.has_thread && store->is_excluded(*current))) return;
  Encoder out(store->open_block());
  Fields fields(out, store->constants);
  out.begin_record(info.id);
  out.put(occasion.start);
  if (info.has_duration) out.put(occasion.duration);
  if (info.has_thread) fields.put(is_known ? current : nullptr);
  if (info.has_stack_trace) fields.put(stack);
  put_fields(fields);
  out.end_record();
}

}  // namespace hearth::jfr
