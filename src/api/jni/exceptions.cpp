#include <unistd.h>

#include <cstdlib>

#include "api/jni/table.h"
#include "base/files.h"
#include "base/options.h"
#include "runtime/exceptions.h"
#include "runtime/java_threads.h"
#include "runtime/linking.h"
#include "runtime/reflection.h"
#include "runtime/stack_trace.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"

namespace hearth::jni {
namespace {

jint throw_new(JNIEnv* env, jclass mirror, const char* message) {
  return status_of(env, [&](Mutator& m) -> Result<void> {
    Class& cls = class_of(mirror);
    const char* descriptor = message == nullptr ? "()V" : "(Ljava/lang/String;)V";
    Method* constructor = cls.version == nullptr ? nullptr : cls.find_declared_method("<init>", descriptor);
    if (constructor == nullptr)
      return raise(m, Known::kNoSuchMethodError, "{}.<init>{}", cls.external_name(), descriptor);
    const Rooted throwable(m, TRY(instantiate_checked(m, cls)));
    if (message == nullptr) {
      TRY(call(m, *constructor, *throwable));
    } else {
      const Ref text = TRY(new_string(m, message));
      TRY(call(m, *constructor, *throwable, text));
    }
    m.pending_exception = *throwable;
    return {};
  });
}

void describe_exception(JNIEnv* env) {
  static constinit KnownMethod print_stack_trace{Known::kThrowable, "printStackTrace", "()V"};
  in_vm(env, [](Mutator& m) {
    const Rooted throwable(m, m.take_exception());
    if (throwable.is_null()) return;
    write_fully(STDERR_FILENO, fmt::format("Exception in thread \"{}\" ", name_of_thread(m)));
    if (upcall(m, print_stack_trace, throwable).ok()) return;
    write_fully(STDERR_FILENO,
                fmt::format(". Uncaught exception of type {}.\n", m.take_exception().cls().external_name()));
  });
}

void fatal_error(JNIEnv* env, const char* message) {
  in_vm(env, [&](Mutator& m) {
    std::string report = fmt::format("FATAL ERROR in native method: {}\n", message == nullptr ? "" : message);
    for (FrameCursor frame(m); !frame.done(); frame.next()) {
      report += "\tat " + describe_frame(frame.method(), frame.bci()) + "\n";
    }
    write_fully(vm_output(), report);
  });
  std::abort();
}

}  // namespace

void add_exception_functions(Table& table) {
  table.Throw = [](JNIEnv* env, jthrowable throwable) {
    return status_of(env, [&](Mutator& m) -> Result<void> {
      if (decode(throwable).is_null()) return raise(m, Known::kNullPointerException);
      m.pending_exception = decode(throwable);
      return {};
    });
  };
  table.ThrowNew = throw_new;
  table.ExceptionOccurred = [](JNIEnv* env) -> jthrowable {
    if (load_acquire(Thread::from_jni(env).pending_exception).is_null()) return nullptr;
    return in_vm(env, [](Mutator& m) { return m.pending_exception; });
  };
  // A collection may change which address the root holds, but not whether it holds one.
  table.ExceptionCheck = [](JNIEnv* env) -> jboolean {
    return !load_acquire(Thread::from_jni(env).pending_exception).is_null();
  };
  table.ExceptionClear = [](JNIEnv* env) { in_vm(env, [](Mutator& m) { m.pending_exception = Ref(); }); };
  table.ExceptionDescribe = describe_exception;
  table.FatalError = fatal_error;
}

}  // namespace hearth::jni
