// java.lang.Thread.
#include <sched.h>

#include "api/jni/handles.h"
#include "api/jvm/export.h"
#include "heap/access.h"
#include "runtime/exceptions.h"
#include "runtime/java_threads.h"
#include "runtime/monitors.h"
#include "runtime/object_arrays.h"

namespace hearth {

HEARTH_EXPORT void JVM_StartThread(JNIEnv* env, jobject thread) {
  in_vm(env, [&](Mutator& m) { return start_thread(m, handle_of(thread)); });
}

HEARTH_EXPORT void JVM_StopThread(JNIEnv* env, jobject thread, jobject throwable) {
  in_vm(env, [&](Mutator& m) { return stop_thread(m, handle_of(thread), handle_of(throwable)); });
}

HEARTH_EXPORT void JVM_Interrupt(JNIEnv* env, jobject thread) {
  in_vm(env, [&](Mutator& /*m*/) { interrupt_thread(decode(thread)); });
}

HEARTH_EXPORT void JVM_SuspendThread(JNIEnv* env, jobject thread) {
  in_vm(env, [&](Mutator& m) { suspend_thread(m, handle_of(thread)); });
}

HEARTH_EXPORT void JVM_ResumeThread(JNIEnv* env, jobject thread) {
  in_vm(env, [&](Mutator& /*m*/) { resume_thread(decode(thread)); });
}

// Linux gives the threads of an ordinary process one priority, so only the field changes.
HEARTH_EXPORT void JVM_SetThreadPriority(JNIEnv* env, jobject thread, jint priority) {
  in_vm(env, [&](Mutator& /*m*/) { set(decode(thread), field::Thread_priority, priority); });
}

HEARTH_EXPORT void JVM_SetNativeThreadName(JNIEnv* env, jobject thread, jstring name) {
  in_vm(env, [&](Mutator& m) { set_native_thread_name(m, decode(thread), decode(name)); });
}

HEARTH_EXPORT jobject JVM_CurrentThread(JNIEnv* env, jclass /*unused*/) {
  return in_vm(env, [](Mutator& m) { return m.java_thread; });
}

HEARTH_EXPORT void JVM_Yield(JNIEnv* /*env*/, jclass /*unused*/) { sched_yield(); }

HEARTH_EXPORT void JVM_Sleep(JNIEnv* env, jclass /*unused*/, jlong millis) {
  in_vm(env, [&](Mutator& m) { return sleep_thread(m, millis); });
}

HEARTH_EXPORT jboolean JVM_HoldsLock(JNIEnv* env, jclass /*unused*/, jobject object) {
  return in_vm(env, [&](Mutator& m) -> Result<bool> {
    if (object == nullptr) return raise(m, Known::kNullPointerException);
    return holds_monitor(m, decode(object));
  });
}

HEARTH_EXPORT jobjectArray JVM_GetAllThreads(JNIEnv* env, jclass /*unused*/) {
  return in_vm(env, [](Mutator& m) {
    RootedVector threads(m);
    collect_java_threads(threads);
    return new_object_array(m, Known::kThread, threads);
  });
}

}  // namespace hearth
