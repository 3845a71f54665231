// Stack traces, and questions about the callers on the current stack.
#include "api/jni/handles.h"
#include "api/jvm/export.h"
#include "base/options.h"
#include "classfile/null_message.h"
#include "heap/access.h"
#include "model/loader_data.h"
#include "runtime/access_context.h"
#include "runtime/allocation.h"
#include "runtime/class_loading.h"
#include "runtime/exceptions.h"
#include "runtime/object_arrays.h"
#include "runtime/stack_trace.h"
#include "runtime/strings.h"
#include "thread/safepoint.h"

namespace hearth {

HEARTH_EXPORT void JVM_FillInStackTrace(JNIEnv* env, jobject throwable) {
  in_vm(env, [&](Mutator& m) { fill_in_stack_trace(m, handle_of(throwable)); });
}

HEARTH_EXPORT void JVM_InitStackTraceElementArray(JNIEnv* env, jobjectArray elements, jobject throwable) {
  in_vm(env, [&](Mutator& m) -> Result<void> {
    // The original keeps the methods alive, even if another thread fills the throwable in again.
    const Rooted backtrace(m, get(decode(throwable), field::Throwable_backtrace));
    const std::span<const TraceFrame> in_heap = frames_of_throwable(decode(throwable));
    const std::vector<TraceFrame> frames(in_heap.begin(), in_heap.end());
    if (frames.size() != static_cast<size_t>(decode(elements).length())) {
      return raise(m, Known::kIndexOutOfBoundsException);
    }
    for (size_t i = 0; i < frames.size(); ++i) {
      const Rooted element(m, decode(elements).elements<Ref>()[i]);
      const Rooted previous(m, i > 0 ? decode(elements).elements<Ref>()[i - 1] : Ref());
      TRY(fill_stack_trace_element(m, element, frames[i], previous));
    }
    return {};
  });
}

HEARTH_EXPORT jstring JVM_GetExtendedNPEMessage(JNIEnv* env, jthrowable exception) {
  if (!options().show_code_details_in_exception_messages) return nullptr;
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    const std::span<const TraceFrame> frames = frames_of_throwable(decode(exception));
    const Method* method = frames.empty() || frames[0].is_below_hidden_frame ? nullptr : frames[0].method_version();
    if (method == nullptr || frames[0].bci >= method->code_length()) return Ref();
    const std::string message = null_pointer_message(method->version->file, *method->info, frames[0].bci);
    return message.empty() ? Ref() : new_string(m, message);
  });
}

HEARTH_EXPORT jobjectArray JVM_DumpThreads(JNIEnv* env, jclass /*unused*/, jobjectArray threads) {
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    RootedVector keep_alive(m);
    std::vector<std::optional<std::vector<TraceFrame>>> traces;
    {
      const StoppedWorld world(m);
      for (const Ref java_thread : decode(threads).elements<Ref>()) {
        auto& trace = traces.emplace_back();
        if (java_thread)
          with_live_thread(java_thread, [&](Thread& thread) { trace = capture_frames(thread, keep_alive); });
      }
    }
    Class* row = TRY(array_class_of(m, *TRY(load_known(m, Known::kStackTraceElement))));
    const Rooted result(m, TRY(allocate_array(m, *TRY(array_class_of(m, *row)), static_cast<int32_t>(traces.size()))));
    for (size_t i = 0; i < traces.size(); ++i) {
      const Ref elements = traces[i] ? TRY(new_stack_trace(m, *traces[i])) : Ref();
      store_element(*result, i, elements);
    }
    return *result;
  });
}

HEARTH_EXPORT jclass JVM_GetCallerClass(JNIEnv* env) { return in_vm(env, &caller_of_sensitive_method); }

HEARTH_EXPORT jobjectArray JVM_GetClassContext(JNIEnv* env) {
  return in_vm(env, [](Mutator& m) {
    RootedVector classes(m);
    for (FrameCursor cursor(m); !cursor.done(); cursor.next()) {
      const Method& method = cursor.method();
      if (!method.is_native() && !is_reflection_frame(method)) classes.push_back(method.holder->mirror);
    }
    return new_object_array(m, Known::kClass, classes);
  });
}

HEARTH_EXPORT jobject JVM_LatestUserDefinedLoader(JNIEnv* env) {
  return in_vm(env, [](Mutator& m) {
    for (FrameCursor cursor(m); !cursor.done(); cursor.next()) {
      const Class& holder = *cursor.method().holder;
      const bool is_accessor = holder.has(Class::kSkipsAccessChecks);
      if (!is_accessor && !is_privileged_loader(holder.loader->defining())) return *holder.loader->loader_object();
    }
    return Ref();
  });
}

HEARTH_EXPORT jobject JVM_GetStackAccessControlContext(JNIEnv* env, jclass /*unused*/) {
  return in_vm(env, &stack_access_control_context);
}

HEARTH_EXPORT jobject JVM_GetInheritedAccessControlContext(JNIEnv* env, jclass /*unused*/) {
  return in_vm(env, [](Mutator& m) { return get(m.java_thread, field::Thread_inheritedAccessControlContext); });
}

}  // namespace hearth
