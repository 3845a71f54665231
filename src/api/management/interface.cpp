#include "api/management/interface.h"

#include "api/jni/handles.h"
#include "api/jvm/export.h"
#include "runtime/exceptions.h"

namespace hearth::management {
namespace {

enum Support : uint32_t {
  kLowMemoryDetection = 1,
  kCompilationTime = 2,
  kContentionMonitoring = 4,
  kCurrentThreadCpuTime = 8,
  kOtherThreadCpuTime = 16,
  kMonitorUsage = 32,
  kSynchronizerUsage = 64,
  kAllocatedMemory = 128,
};

void refuse(JNIEnv* env, const char* what) {
  in_vm(env, [&](Mutator& m) -> Result<void> {
    return raise(m, Known::kUnsupportedOperationException, "Hearth does not implement {}", what);
  });
}

template <class R, class... Args>
R refuse_diagnostic_command(JNIEnv* env, Args... /*unused*/) {
  refuse(env, "diagnostic commands");
  return R();
}

Table make_table() {
  Table table{};
  table.get_version = [](JNIEnv* /*env*/) { return kVersion; };
  table.get_optional_support = [](JNIEnv* /*env*/, uint32_t* bits) {
    *bits = kLowMemoryDetection | kCompilationTime | kContentionMonitoring | kCurrentThreadCpuTime |
            kOtherThreadCpuTime | kMonitorUsage | kSynchronizerUsage | kAllocatedMemory;
    return 0;
  };
  table.dump_heap = [](JNIEnv* env, jstring /*file*/, jboolean /*live*/) {
    refuse(env, "heap dumps");
    return -1;
  };
  table.get_internal_thread_times = [](JNIEnv* env, jobjectArray /*names*/, jlongArray /*times*/) {
    refuse(env, "HotSpot's internal thread times");
    return 0;
  };
  table.get_diagnostic_commands = refuse_diagnostic_command;
  table.get_diagnostic_command_info = refuse_diagnostic_command;
  table.get_diagnostic_command_arguments_info = refuse_diagnostic_command;
  table.execute_diagnostic_command = refuse_diagnostic_command;
  table.set_diagnostic_notification_enabled = refuse_diagnostic_command;
  add_attribute_functions(table);
  add_flag_functions(table);
  add_memory_functions(table);
  add_notification_functions(table);
  add_thread_info_functions(table);
  add_thread_usage_functions(table);
  return table;
}

}  // namespace

HEARTH_EXPORT const void* JVM_GetManagement(jint version) {
  static const Table table = make_table();
  return version == kVersion ? &table : nullptr;
}

}  // namespace hearth::management
