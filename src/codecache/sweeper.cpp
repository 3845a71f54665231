#include "codecache/sweeper.h"

#include "classfile/instruction.h"
#include "codecache/code_cache.h"
#include "model/class.h"
#include "thread/baseline_slots.h"
#include "thread/physical_frame.h"

namespace hearth {
namespace {

const uint8_t* interpreter_continuation(const PhysicalFrame& frame, const CodeSite& site) {
  if (frame.stop() != ExitKind::kArguments) {
    // Any other call into the VM has had no effect that running the instruction again would repeat.
    return site.is_monitorenter ? code_map.resume_after_monitorenter : code_map.resume;
  }
  const Method& method = frame.method();
  const Instruction call(method.code, site.bci);
  const std::string_view result = return_descriptor(method.version->file.referenced_descriptor(call.pool_index()));
  return code_map.resume_after_call[call.length() == 5 ? 1 : 0][slot_count(basic_type_of(result[0]))];
}

void move_to_interpreter(const PhysicalFrame& frame, const Body& body) {
  const CodeSite& site = body.site_returning_to(frame.pc());
  set_resume_point(frame.pointer(), frame.method(), site.bci, BaselineSlots(frame).count());
  frame.pc() = interpreter_continuation(frame, site);
}

}  // namespace

void sweep_code_cache() {
  for_each_thread([](Thread& thread) {
    for (PhysicalFrame frame(thread); !frame.done(); frame.next()) {
      if (!frame.is_compiled()) continue;
      const Body& body = *find_body(frame.pc());
      if (is_retired(body)) move_to_interpreter(frame, body);
    }
  });
  free_retired_bodies();
}

}  // namespace hearth
