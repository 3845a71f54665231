#include <cstdlib>
#include <vector>

#include "base/options.h"
#include "runtime/agent_listener.h"
#include "runtime/java_threads.h"
#include "runtime/upcalls.h"
#include "thread/safepoint.h"
#include "vm/lifecycle.h"

namespace hearth {
namespace {

using ExitAction = void (*)();
constinit Immortal<Guarded<std::vector<ExitAction>, Rank::kService>> exit_actions;

void run_exit_actions(Mutator& m) {
  if (agent_listener != nullptr) agent_listener->vm_dying(m);
  const std::vector<ExitAction> actions = std::exchange(*exit_actions->lock(), {});
  for (auto action = actions.rbegin(); action != actions.rend(); ++action) (*action)();
}

// Daemons must not run Java code while the process tears its libraries down.
void stop_other_threads_for_good(Mutator& m) { static const Immortal<StoppedWorld> world(m); }

}  // namespace

void at_vm_exit(void (*action)()) { exit_actions->lock()->push_back(action); }

void destroy_vm() {
  static constinit KnownMethod shutdown{Known::kShutdown, "shutdown", "()V"};
  const InVm vm(Thread::current() != nullptr ? *Thread::current() : attach_os_thread());
  Mutator& m = vm.mutator();
  m.take_exception();
  // Without room for a Thread object there is none for the hooks either, but the other threads are still awaited.
  if (m.java_thread.is_null() && !create_java_thread(m, "DestroyJavaVM", {}, false).ok()) m.take_exception();
  wait_for_other_user_threads(m);
  if (m.java_thread && !upcall(m, shutdown).ok()) m.take_exception();
  run_exit_actions(m);
  end_java_thread(m);
  stop_other_threads_for_good(m);
}

void halt_vm(Mutator& m, int status) {
  run_exit_actions(m);
  stop_other_threads_for_good(m);
  m.leave();
  if (options().exit_hook != nullptr) reinterpret_cast<void (*)(jint)>(options().exit_hook)(status);
  std::exit(status);  // NOLINT(concurrency-mt-unsafe): the other threads are stopped.
}

}  // namespace hearth
