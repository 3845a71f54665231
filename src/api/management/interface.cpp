#include "api/management/interface.h"

#include "api/jni/handles.h"
#include "api/jvm/export.h"
#include "runtime/exceptions.h"
#include "runtime/strings.h"
#include "vm/heap_dump.h"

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
  kDiagnosticCommands = 256,
};

jint dump_heap_to(JNIEnv* env, jstring file, jboolean live) {
  return in_vm(env, [&](Mutator& m) -> Result<jint> {
    if (file == nullptr) return raise(m, Known::kNullPointerException, "Output file name cannot be null.");
    const HeapDumpOutcome outcome = dump_heap(m, {text_of(decode(file)), live != 0 ? Objects::kLive : Objects::kAll});
    if (!outcome.succeeded) return raise(m, Known::kIoException, "{}", outcome.message);
    return 0;
  });
}

Table make_table() {
  Table table{};
  table.get_version = [](JNIEnv* /*env*/) { return kVersion; };
  table.get_optional_support = [](JNIEnv* /*env*/, uint32_t* bits) {
    *bits = kLowMemoryDetection | kCompilationTime | kContentionMonitoring | kCurrentThreadCpuTime |
            kOtherThreadCpuTime | kMonitorUsage | kSynchronizerUsage | kAllocatedMemory | kDiagnosticCommands;
    return 0;
  };
  table.dump_heap = dump_heap_to;
  table.get_internal_thread_times = [](JNIEnv* env, jobjectArray /*names*/, jlongArray /*times*/) {
    return in_vm(env, [](Mutator& m) -> Result<jint> {
      return raise(m, Known::kUnsupportedOperationException,
                   "Hearth does not implement HotSpot's internal thread times");
    });
  };
  add_attribute_functions(table);
  add_command_functions(table);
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
