// The hot natives of System, Thread and AccessController.
#include "api/natives/native_table.h"
#include "base/os.h"
#include "runtime/access_context.h"
#include "runtime/copying.h"
#include "runtime/exceptions.h"
#include "runtime/monitors.h"

namespace hearth {
namespace {

int64_t nano_time(Mutator& /*m*/) { return monotonic_nanos(); }
int64_t current_time_millis(Mutator& /*m*/) { return wall_clock_millis(); }
Ref current_thread(Mutator& m) { return m.java_thread; }

Result<bool> holds_lock(Mutator& m, Ref object) {
  if (object.is_null()) return raise(m, Known::kNullPointerException);
  return holds_monitor(m, object);
}

constexpr std::array kNatives = {
    native<copy_array>("java/lang/System", "arraycopy"),
    native<nano_time>("java/lang/System", "nanoTime"),
    native<current_time_millis>("java/lang/System", "currentTimeMillis"),
    native<current_thread>("java/lang/Thread", "currentThread"),
    native<holds_lock>("java/lang/Thread", "holdsLock"),
    native<stack_access_control_context>("java/security/AccessController", "getStackAccessControlContext"),
    native<do_nothing>("java/security/AccessController", "ensureMaterializedForStackWalk"),
};

}  // namespace

NativeTable system_natives() { return kNatives; }

}  // namespace hearth
