#pragma once

#include <jni.h>

#include <cstdint>
#include <string>

#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// What the API layer, which lies above, gives to start-up.
struct ApiHooks {
  const void* jni_functions;
  void (*install_native_binder)();
  std::string (*load_agents)();
  void (*prepare_attach_listener)(Mutator& m);
  Result<void> (*start_management_agent)(Mutator& m);
  Result<void> (*start_flight_recordings)(Mutator& m);
};

// Boots the VM on the calling thread, which is left attached and safe. Returns a JNI status.
jint create_vm(const JavaVMInitArgs& arguments, const ApiHooks& api);

// Waits for the other threads that are not daemons, runs the shutdown hooks, and stops the daemons for good.
void destroy_vm();

// JVM_Halt: runs the exit actions and ends the process.
[[noreturn]] void halt_vm(Mutator& m, int status);

// Runs once when the VM halts or is destroyed, latest first, on a running thread. Other threads still run.
void at_vm_exit(void (*action)());

// When the VM began and finished starting, in milliseconds since the epoch; the second is 0 until then.
int64_t vm_start_millis();
int64_t vm_ready_millis();

}  // namespace hearth
