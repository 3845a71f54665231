// Following an exception from where it is thrown to where it is caught.

#include "runtime/debugging/debugged_thread.h"

namespace hearth {

// Unwinding starts again after each deoptimization and each native frame, but that is no new throw.
bool report_throw(Mutator& m, Handle exception) {
  const bool is_wanted = debugger_listener->wants_exceptions(m);
  if (!is_wanted && m.debugging != nullptr) m.debugging->reported_exception.reset();
  if (!is_wanted || FrameCursor(m).done()) return is_wanted;
  std::optional<KeptValue>& reported = DebuggedThread::of(m).reported_exception;
  if (reported && reported->get() == to_slot(exception)) return true;
  const HiddenSteps hidden(m);
  Rooted copy(m, *exception);
  FrameCursor cursor(m);
  std::optional<uint32_t> handler;
  while (!cursor.done() && (cursor.method().code == nullptr ||
                            !(handler = find_handler(m, cursor.method(), cursor.bci(), copy)).has_value())) {
    cursor.next();
  }
  debugger_listener->exception_thrown(m, exception, handler ? &cursor.method() : nullptr, handler.value_or(0));
  reported.emplace(to_slot(exception), true);
  return true;
}

void report_catch(Mutator& m, Handle exception, Method& method, uint32_t handler_bci) {
  if (m.debugging != nullptr) m.debugging->reported_exception.reset();
  if (debugger_listener->wants_exceptions(m)) debugger_listener->exception_caught(m, exception, method, handler_bci);
}

void report_unwound_frame(Mutator& m) {
  if (m.debugging == nullptr) return;
  // Exceptions come and go while the listener runs.
  std::optional<KeptValue> reported = std::exchange(m.debugging->reported_exception, std::nullopt);
  report_exit(m, std::nullopt);
  m.debugging->reported_exception = std::move(reported);
}

}  // namespace hearth
