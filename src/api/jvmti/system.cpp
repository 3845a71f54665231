// Memory, properties, time and the like.

#include "api/jvmti/binding.h"
#include "base/os.h"
#include "observe/observers.h"
#include "runtime/java_threads.h"
#include "vm/properties.h"

namespace hearth::jvmti {
namespace {

jvmtiError allocate_bytes(Environment& /*env*/, jlong size, unsigned char*& out) {
  if (size < 0) return JVMTI_ERROR_ILLEGAL_ARGUMENT;
  out = size != 0 ? static_cast<unsigned char*>(std::malloc(size)) : nullptr;
  return out != nullptr || size == 0 ? kOk : JVMTI_ERROR_OUT_OF_MEMORY;
}

jvmtiError deallocate(Environment& /*env*/, unsigned char* memory) {
  std::free(memory);
  return kOk;
}

jvmtiError get_version(Environment& /*env*/, jint& out) { return give(JVMTI_VERSION, out); }
jvmtiError get_phase(Environment& /*env*/, jvmtiPhase& out) { return give(phase.load(), out); }
jvmtiError get_location_format(Environment& /*env*/, jvmtiJlocationFormat& out) {
  return give(JVMTI_JLOCATION_JVMBCI, out);
}
jvmtiError get_processors(Environment& /*env*/, jint& out) { return give(available_processors(), out); }
jvmtiError get_time(Environment& /*env*/, jlong& out) { return give(monotonic_nanos(), out); }
jvmtiError get_own_cpu_time(Environment& /*env*/, jlong& out) { return give(thread_cpu_nanos(), out); }

template <jvmtiTimerKind kKind>
jvmtiError get_timer_info(Environment& /*env*/, jvmtiTimerInfo& out) {
  return give(jvmtiTimerInfo{-1, JNI_FALSE, JNI_FALSE, kKind, 0, 0}, out);
}

jvmtiError get_property_names(Environment& /*env*/, jint& count, char**& out) {
  return give_array(system_properties(), count, out,
                    [](const Options::Property& each) { return copy_text(each.name); });
}

jvmtiError get_property(Environment& /*env*/, const char& name, char*& out) {
  const char* value = find_system_property(&name);
  return value != nullptr ? give(copy_text(value), out) : JVMTI_ERROR_NOT_AVAILABLE;
}

// A null value only asks whether it could be set.
jvmtiError set_property(Environment& /*env*/, const char& name, const char* value) {
  if (phase != JVMTI_PHASE_ONLOAD) return JVMTI_ERROR_WRONG_PHASE;
  if (std::string_view(&name).starts_with("java.vm.")) return JVMTI_ERROR_NOT_AVAILABLE;
  if (value != nullptr) set_system_property(&name, value);
  return kOk;
}

jvmtiError get_jni_table(Mutator& m, Environment& /*env*/, jniNativeInterface*& out) {
  out = allocate<jniNativeInterface>(1);
  return give(*static_cast<const jniNativeInterface*>(m.jni_functions), *out);
}

// Native code may still be reading the earlier table, so that stays.
jvmtiError set_jni_table(Mutator& m, Environment& /*env*/, const jniNativeInterface& table) {
  const StoppedWorld world(m);
  jni_functions_of_new_threads = new jniNativeInterface(table);
  for (Thread* thread : world.threads()) thread->jni_functions = jni_functions_of_new_threads;
  return kOk;
}

template <class Info>
jvmtiError get_no_extensions(Environment& /*env*/, jint& count, Info*& out) {
  count = 0;
  return give(nullptr, out);
}

jvmtiError set_extension_callback(Environment& /*env*/, jint /*index*/, jvmtiExtensionEvent /*callback*/) {
  return JVMTI_ERROR_ILLEGAL_ARGUMENT;
}

jvmtiError set_verbose(Environment& /*env*/, jvmtiVerboseFlag flag, jboolean is_on) {
  switch (flag) {
    case JVMTI_VERBOSE_GC: set_verbose_gc(is_on != JNI_FALSE); return kOk;
    case JVMTI_VERBOSE_CLASS: set_verbose_class(is_on != JNI_FALSE); return kOk;
    case JVMTI_VERBOSE_JNI:
    case JVMTI_VERBOSE_OTHER: return kOk;  // There is no such output.
  }
  return JVMTI_ERROR_ILLEGAL_ARGUMENT;
}

jvmtiError get_error_name(Environment& /*env*/, jvmtiError error, char*& out) {
  switch (error) {
#define ERROR_NAME(name) \
  case JVMTI_ERROR_##name: return give(copy_text("JVMTI_ERROR_" #name), out);
#include "api/jvmti/errors.def"
#undef ERROR_NAME
  }
  return JVMTI_ERROR_ILLEGAL_ARGUMENT;
}

}  // namespace

void add_system_functions(Table& table) {
  using enum Capability;
  bind<allocate_bytes>(table.Allocate);
  bind<deallocate>(table.Deallocate);
  bind<get_version>(table.GetVersionNumber);
  bind<get_phase>(table.GetPhase);
  bind<get_location_format>(table.GetJLocationFormat);
  bind<get_processors>(table.GetAvailableProcessors);
  bind<get_time>(table.GetTime);
  bind<get_timer_info<JVMTI_TIMER_ELAPSED>>(table.GetTimerInfo);
  bind<get_own_cpu_time, kCurrentThreadCpuTime>(table.GetCurrentThreadCpuTime);
  bind<get_timer_info<JVMTI_TIMER_TOTAL_CPU>, kCurrentThreadCpuTime>(table.GetCurrentThreadCpuTimerInfo);
  bind<get_timer_info<JVMTI_TIMER_TOTAL_CPU>, kThreadCpuTime>(table.GetThreadCpuTimerInfo);
  bind<get_property_names>(table.GetSystemProperties);
  bind<get_property>(table.GetSystemProperty);
  bind<set_property>(table.SetSystemProperty);
  bind<get_jni_table>(table.GetJNIFunctionTable);
  bind<set_jni_table>(table.SetJNIFunctionTable);
  bind<get_no_extensions<jvmtiExtensionFunctionInfo>>(table.GetExtensionFunctions);
  bind<get_no_extensions<jvmtiExtensionEventInfo>>(table.GetExtensionEvents);
  bind<set_extension_callback>(table.SetExtensionEventCallback);
  bind<set_verbose>(table.SetVerboseFlag);
  bind<get_error_name>(table.GetErrorName);
}

}  // namespace hearth::jvmti
