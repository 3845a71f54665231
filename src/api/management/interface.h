#pragma once

// What libmanagement and libmanagement_ext expect of the VM. The JDK ships no header for it.

#include <jni.h>

#include <cstdint>

namespace hearth::management {

inline constexpr jint kVersion = 0x20030000;

enum class Statistic : jint {
  kPeakThreadCount = 801,
  kContentionCount,
  kContentionTime,
  kContention,
  kPeakPoolUsage,
  kCollections
};
enum class Threshold : jint { kUsageHigh = 901, kUsageLow, kCollectionHigh, kCollectionLow };

struct VmGlobal {
  enum Type : jint { kUnknown, kBoolean, kString, kLong, kDouble };

  jstring name;
  jvalue value;
  Type type;
  jint origin;
  uint32_t is_writeable : 1;
  uint32_t is_external : 1;
  void* reserved[2];
};
static_assert(sizeof(VmGlobal) == 48);

struct GcAttribute {
  const char* name;
  char type;
  const char* description;
};

struct GcStat {
  jlong index;
  jlong start_millis;
  jlong end_millis;
  jobjectArray before;
  jobjectArray after;
  jint attribute_capacity;
  jvalue* attributes;
  jint attribute_count;
};
static_assert(sizeof(GcStat) == 64);

struct CommandInfo {
  const char* name;
  const char* description;
  const char* impact;
  const char* permission_class;
  const char* permission_name;
  const char* permission_action;
  jint parameter_count;
  jboolean is_enabled;
};
static_assert(sizeof(CommandInfo) == 56);

struct ParameterInfo {
  const char* name;
  const char* description;
  const char* type;
  const char* fallback;
  jboolean is_mandatory;
  jboolean is_option;
  jboolean is_multiple;
  jint position;
};
static_assert(sizeof(ParameterInfo) == 40);

// A thread id of 0 is the current thread's. Times are in nanoseconds, and -1 means unknown.
struct Table {
  void* reserved[2];
  jint (*get_version)(JNIEnv*);
  jint (*get_optional_support)(JNIEnv*, uint32_t* bits);
  jint (*get_thread_info)(JNIEnv*, jlongArray ids, jint max_depth, jobjectArray out);
  jobjectArray (*get_memory_pools)(JNIEnv*, jobject manager);
  jobjectArray (*get_memory_managers)(JNIEnv*, jobject pool);
  jobject (*get_pool_usage)(JNIEnv*, jobject pool);
  jobject (*get_peak_pool_usage)(JNIEnv*, jobject pool);
  jlong (*get_one_thread_allocated_memory)(JNIEnv*, jlong id);
  void (*get_thread_allocated_memory)(JNIEnv*, jlongArray ids, jlongArray out);
  jobject (*get_memory_usage)(JNIEnv*, jboolean of_heap);
  jlong (*get_long_attribute)(JNIEnv*, jobject collector, jint attribute);
  jboolean (*get_bool_attribute)(JNIEnv*, jint attribute);
  jboolean (*set_bool_attribute)(JNIEnv*, jint attribute, jboolean value);
  jint (*get_long_attributes)(JNIEnv*, jobject collector, const jint* attributes, jint count, jlong* out);
  jobjectArray (*find_circular_blocked_threads)(JNIEnv*);
  jlong (*get_thread_cpu_time)(JNIEnv*, jlong id);
  jobjectArray (*get_vm_global_names)(JNIEnv*);
  jint (*get_vm_globals)(JNIEnv*, jobjectArray names, VmGlobal* out, jint count);
  jint (*get_internal_thread_times)(JNIEnv*, jobjectArray names, jlongArray times);
  jboolean (*reset_statistic)(JNIEnv*, jvalue subject, Statistic);
  void (*set_pool_sensor)(JNIEnv*, jobject pool, Threshold, jobject sensor);
  jlong (*set_pool_threshold)(JNIEnv*, jobject pool, Threshold, jlong bytes);
  jobject (*get_pool_collection_usage)(JNIEnv*, jobject pool);
  jint (*get_gc_attribute_info)(JNIEnv*, jobject collector, GcAttribute* out, jint count);
  void (*get_last_gc_stat)(JNIEnv*, jobject collector, GcStat* out);
  jlong (*get_thread_cpu_time_with_kind)(JNIEnv*, jlong id, jboolean with_system);
  void (*get_thread_cpu_times_with_kind)(JNIEnv*, jlongArray ids, jlongArray out, jboolean with_system);
  jint (*dump_heap)(JNIEnv*, jstring file, jboolean live);
  jobjectArray (*find_deadlocks)(JNIEnv*, jboolean monitors_only);
  void (*set_vm_global)(JNIEnv*, jstring name, jvalue value);
  jlong (*get_total_thread_allocated_memory)(JNIEnv*);
  jobjectArray (*dump_threads)(JNIEnv*, jlongArray ids, jboolean monitors, jboolean synchronizers, jint max_depth);
  void (*set_gc_notification_enabled)(JNIEnv*, jobject collector, jboolean enabled);
  jobjectArray (*get_diagnostic_commands)(JNIEnv*);
  void (*get_diagnostic_command_info)(JNIEnv*, jobjectArray commands, CommandInfo* out);
  void (*get_diagnostic_command_arguments_info)(JNIEnv*, jstring command, ParameterInfo* out, jint count);
  jstring (*execute_diagnostic_command)(JNIEnv*, jstring command);
  void (*set_diagnostic_notification_enabled)(JNIEnv*, jboolean enabled);
};
static_assert(sizeof(Table) == 40 * sizeof(void*));

// The table is filled in by topic, a file for each.
void add_attribute_functions(Table& table);
void add_command_functions(Table& table);
void add_flag_functions(Table& table);
void add_memory_functions(Table& table);
void add_notification_functions(Table& table);
void add_thread_info_functions(Table& table);
void add_thread_usage_functions(Table& table);

}  // namespace hearth::management
