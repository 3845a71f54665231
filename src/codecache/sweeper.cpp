#include "codecache/sweeper.h"

#include <set>

#include "codecache/code_cache.h"
#include "model/class.h"
#include "thread/baseline_slots.h"
#include "thread/physical_frame.h"

namespace hearth {
namespace {

// The tables of freed bodies that redirected frames still need.
constinit Immortal<std::vector<OwnedSafepointTable>> orphans;

const uint8_t* interpreter_continuation(const PhysicalFrame& frame, const CodeSite& site) {
  if (frame.stop() != ExitKind::kArguments) {
    // Any other call into the VM has had no effect that running the instruction again would repeat.
    return site.is_monitorenter ? code_map.resume_after_monitorenter : code_map.resume;
  }
  return continuation_after_call(frame.method(), site.bci);
}

void move_to_interpreter(const PhysicalFrame& frame, const Body& body) {
  const CodeSite& site = body.site_returning_to(frame.pc());
  set_resume_point(frame.pointer(), frame.method(), site.bci, BaselineSlots(frame).count());
  frame.pc() = interpreter_continuation(frame, site);
}

}  // namespace

void sweep_code_cache() {
  std::set<const SafepointTable*> in_use;
  for_each_thread([&](Thread& thread) {
    for (PhysicalFrame frame(thread); !frame.done(); frame.next()) {
      if (!frame.is_compiled()) continue;
      const Body* body = find_body(frame.pc());
      if (body != nullptr && !body->is_retired) continue;
      if (frame.is_optimized()) {
        frame.redirect();
        in_use.insert(&frame.safepoint().table());
      } else {
        move_to_interpreter(frame, *body);
      }
    }
  });
  free_retired_bodies(*orphans);
  std::erase_if(*orphans, [&](const OwnedSafepointTable& table) { return !in_use.contains(table.get()); });
}

}  // namespace hearth
