// The invocation API (JNI specification, chapter 5).
#include <jni.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "api/attach/listener.h"
#include "api/commands/agent_commands.h"
#include "api/jfr/flight_recorder.h"
#include "api/jni/functions.h"
#include "api/jni/handles.h"
#include "api/jvmti/agents.h"
#include "api/natives/binder.h"
#include "runtime/java_threads.h"
#include "vm/lifecycle.h"

namespace hearth {
namespace {

// A process gets one try: neither a failed start nor a destroyed VM gives back all that it took.
enum class Phase : uint8_t { kNone, kAlive, kGone };
constinit std::atomic<Phase> phase = Phase::kNone;

// Where JDK 1.1's arguments, which the launcher still asks for, have the size of a Java stack.
constexpr size_t kLegacyStackSizeOffset = 24;

bool takes_init_args(jint version) { return version != JNI_VERSION_1_1 && is_supported_jni_version(version); }

jint attach_thread(void** env, void* raw_arguments, bool daemon) {
  if (phase != Phase::kAlive) return JNI_ERR;
  if (Thread* attached = Thread::current()) {
    *env = attached;
    return JNI_OK;
  }
  const auto* arguments = static_cast<const JavaVMAttachArgs*>(raw_arguments);
  if (arguments != nullptr && !takes_init_args(arguments->version)) arguments = nullptr;
  Thread& thread = attach_os_thread();
  const bool ok = in_vm(thread, [&](Mutator& m) {
    const char* name = arguments != nullptr && arguments->name != nullptr ? arguments->name : "";
    if (create_java_thread(m, name, handle_of(arguments != nullptr ? arguments->group : nullptr), daemon).ok())
      return true;
    m.take_exception();
    end_java_thread(m);
    return false;
  });
  *env = ok ? &thread : nullptr;
  if (!ok) Thread::detach();
  return ok ? JNI_OK : JNI_ERR;
}

jint attach_user_thread(JavaVM* /*vm*/, void** env, void* arguments) { return attach_thread(env, arguments, false); }
jint attach_daemon(JavaVM* /*vm*/, void** env, void* arguments) { return attach_thread(env, arguments, true); }

jint detach(JavaVM* /*vm*/) {
  Thread* thread = Thread::current();
  if (thread == nullptr || phase != Phase::kAlive) return JNI_OK;
  if (thread->exit_frame != nullptr) return JNI_ERR;  // It has Java frames.
  in_vm(*thread, [](Mutator& m) { end_java_thread(m); });
  Thread::detach();
  return JNI_OK;
}

jint get_env(JavaVM* /*vm*/, void** env, jint version) {
  *env = nullptr;
  if (phase == Phase::kAlive && jvmti::is_jvmti_version(version)) {
    *env = jvmti::new_environment(version);
    return *env != nullptr ? JNI_OK : JNI_EVERSION;
  }
  // A daemon that outlives the VM stops at its next call. Told that it is detached, the debugger's would fail the
  // process.
  if (Thread::current() == nullptr || (phase != Phase::kAlive && Thread::current()->java_thread.is_null()))
    return JNI_EDETACHED;
  if (!is_supported_jni_version(version)) return JNI_EVERSION;
  *env = Thread::current();
  return JNI_OK;
}

jint destroy(JavaVM* /*vm*/) {
  if (phase != Phase::kAlive || (Thread::current() != nullptr && Thread::current()->exit_frame != nullptr))
    return JNI_ERR;
  destroy_vm();
  phase = Phase::kGone;
  return JNI_OK;
}

constexpr JNIInvokeInterface_ kInvokeFunctions = {nullptr, nullptr,  nullptr,       &destroy, &attach_user_thread,
                                                  &detach, &get_env, &attach_daemon};
constinit JavaVM the_vm{&kInvokeFunctions};

}  // namespace

JavaVM* java_vm() { return &the_vm; }

bool is_supported_jni_version(jint version) {
  constexpr std::array kVersions = {JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4, JNI_VERSION_1_6,
                                    JNI_VERSION_1_8, JNI_VERSION_9,   JNI_VERSION_10};
  return std::ranges::contains(kVersions, version);
}

extern "C" {

JNIEXPORT jint JNI_GetDefaultJavaVMInitArgs(void* raw_arguments) {
  jint& version = static_cast<JavaVMInitArgs*>(raw_arguments)->version;
  if (version != JNI_VERSION_1_1) return takes_init_args(version) ? JNI_OK : JNI_ERR;
  version = JNI_VERSION_1_2;
  const auto stack_size = static_cast<jint>(default_os_stack_size());
  std::memcpy(static_cast<char*>(raw_arguments) + kLegacyStackSizeOffset, &stack_size, sizeof stack_size);
  return JNI_ERR;
}

JNIEXPORT jint JNI_CreateJavaVM(JavaVM** vm, void** env, void* raw_arguments) {
  const auto& arguments = *static_cast<const JavaVMInitArgs*>(raw_arguments);
  if (!takes_init_args(arguments.version)) return JNI_EVERSION;
  Phase before = Phase::kNone;
  if (!phase.compare_exchange_strong(before, Phase::kAlive)) return before == Phase::kAlive ? JNI_EEXIST : JNI_ERR;
  const jint status =
      create_vm(arguments, {jni_function_table(), &install_native_binder, &jvmti::load_startup_agents,
                            &attach::prepare_listener, &commands::start_management_agent, &jfr::obey_command_line});
  if (status != JNI_OK) phase = Phase::kGone;
  *vm = status == JNI_OK ? &the_vm : nullptr;
  *env = Thread::current();
  return status;
}

JNIEXPORT jint JNI_GetCreatedJavaVMs(JavaVM** vms, jsize capacity, jsize* count) {
  const bool exists = phase == Phase::kAlive;
  if (count != nullptr) *count = exists ? 1 : 0;
  if (exists && capacity > 0) *vms = &the_vm;
  return JNI_OK;
}

}  // extern "C"
}  // namespace hearth
