// The process: clocks, signals, native libraries, properties and the end.
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>

#include "api/jni/functions.h"
#include "api/jni/handles.h"
#include "api/jvm/export.h"
#include "base/options.h"
#include "base/os.h"
#include "runtime/exceptions.h"
#include "runtime/object_arrays.h"
#include "runtime/strings.h"
#include "runtime/upcalls.h"
#include "vm/counter_file.h"
#include "vm/lifecycle.h"
#include "vm/properties.h"
#include "vm/signals.h"

namespace hearth {
namespace {

Result<void> put_property(Mutator& m, Handle properties, const char* name, const char* value) {
  static constinit KnownMethod put{Known::kProperties, "put",
                                   "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;"};
  const Rooted key(m, TRY(new_string(m, name)));
  const Rooted text(m, TRY(new_platform_string(m, value == nullptr ? "" : value)));
  return upcall(m, put, properties, key, text);
}

}  // namespace

// libnet calls the clocks with no JNIEnv.
HEARTH_EXPORT jlong JVM_CurrentTimeMillis(JNIEnv* /*env*/, jclass /*unused*/) { return wall_clock_millis(); }

HEARTH_EXPORT jlong JVM_NanoTime(JNIEnv* /*env*/, jclass /*unused*/) { return monotonic_nanos(); }

HEARTH_EXPORT jlong JVM_GetNanoTimeAdjustment(JNIEnv* /*env*/, jclass /*unused*/, jlong epoch_second) {
  constexpr int64_t kNanosPerSecond = 1'000'000'000;
  constexpr int64_t kMaxSeconds = int64_t{1} << 32;
  const int64_t now = wall_clock_nanos();
  const int64_t second = now / kNanosPerSecond;
  if (epoch_second <= second - kMaxSeconds || epoch_second >= second + kMaxSeconds) return -1;
  return (second - epoch_second) * kNanosPerSecond + now % kNanosPerSecond;
}

HEARTH_EXPORT jint JVM_ActiveProcessorCount() { return available_processors(); }

HEARTH_EXPORT jboolean JVM_IsUseContainerSupport() { return options().use_container_support; }

HEARTH_EXPORT jboolean JVM_SupportsCX8() { return JNI_TRUE; }

HEARTH_EXPORT void JVM_BeforeHalt() {}

HEARTH_EXPORT void JVM_Halt(jint status) {
  in_vm(*Thread::current(), [&](Mutator& m) { halt_vm(m, status); });
}

HEARTH_EXPORT jint JVM_FindSignal(const char* name) { return find_signal(name); }

HEARTH_EXPORT void* JVM_RegisterSignal(jint signal, void* handler) { return register_signal(signal, handler); }

HEARTH_EXPORT jboolean JVM_RaiseSignal(jint signal) { return raise_signal(signal); }

HEARTH_EXPORT void* JVM_LoadLibrary(const char* path, jboolean should_raise) {
  void* library = dlopen(path, RTLD_LAZY);
  if (library != nullptr || !should_raise) return library;
  const std::string reason = dlerror();
  in_vm(*Thread::current(),
        [&](Mutator& m) -> Result<void> { return raise(m, Known::kUnsatisfiedLinkError, "{}: {}", path, reason); });
  return nullptr;
}

HEARTH_EXPORT void JVM_UnloadLibrary(void* library) { dlclose(library); }

HEARTH_EXPORT void* JVM_FindLibraryEntry(void* library, const char* name) { return dlsym(library, name); }

HEARTH_EXPORT jboolean JVM_IsSupportedJNIVersion(jint version) { return is_supported_jni_version(version); }

HEARTH_EXPORT jobjectArray JVM_GetProperties(JNIEnv* env) {
  return in_vm(env, [](Mutator& m) {
    const std::span<const Options::Property> properties = system_properties();
    return new_object_array(m, Known::kString, 2 * properties.size(), [&](size_t i) {
      const Options::Property& property = properties[i / 2];
      return new_platform_string(m, (i % 2 == 0 ? property.name : property.value).c_str());
    });
  });
}

HEARTH_EXPORT jobjectArray JVM_GetVmArguments(JNIEnv* env) {
  return in_vm(env, [](Mutator& m) {
    const std::vector<std::string>& arguments = options().vm_arguments;
    return new_object_array(m, Known::kString, arguments.size(),
                            [&](size_t i) { return new_platform_string(m, arguments[i].c_str()); });
  });
}

// Tools look for a VM's files here, whatever java.io.tmpdir says.
// Whoever asks is about to look there for VMs, and must find this one, and none that has been killed.
HEARTH_EXPORT jstring JVM_GetTemporaryDirectory(JNIEnv* env) {
  publish_counters();
  return in_vm(env, [](Mutator& m) { return new_string(m, "/tmp"); });
}

HEARTH_EXPORT jobject JVM_InitAgentProperties(JNIEnv* env, jobject properties) {
  return in_vm(env, [&](Mutator& m) -> Result<Ref> {
    const std::string arguments = joined_vm_arguments();
    TRY(put_property(m, handle_of(properties), "sun.java.command", options().property("sun.java.command")));
    TRY(put_property(m, handle_of(properties), "sun.jvm.flags", ""));
    TRY(put_property(m, handle_of(properties), "sun.jvm.args", arguments.c_str()));
    return decode(properties);
  });
}

HEARTH_EXPORT char* JVM_NativePath(char* path) { return path; }

// libzip's locks. It holds them only in native code.
HEARTH_EXPORT std::recursive_mutex* JVM_RawMonitorCreate() { return new std::recursive_mutex; }

HEARTH_EXPORT void JVM_RawMonitorDestroy(std::recursive_mutex* monitor) { delete monitor; }

HEARTH_EXPORT jint JVM_RawMonitorEnter(std::recursive_mutex* monitor) {
  monitor->lock();
  return 0;
}

HEARTH_EXPORT void JVM_RawMonitorExit(std::recursive_mutex* monitor) { monitor->unlock(); }

}  // namespace hearth
