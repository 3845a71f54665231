#pragma once

// JVMTI, the interface of agents. Each call of GetEnv makes an independent environment; they are never freed.
// binding.h shows how a function is written, and events.h how an event is sent.

#include <jvmti.h>

#include <atomic>
#include <string>
#include <vector>

#include "base/lock.h"

namespace hearth::jvmti {

// The bits of jvmtiCapabilities, in its order.
// clang-format off
enum class Capability : uint8_t {
  kTagObjects, kFieldModificationEvents, kFieldAccessEvents, kBytecodes, kSyntheticAttribute, kOwnedMonitors,
  kContendedMonitor, kMonitorUsage, kPopFrame, kRedefine, kSignalThread, kSourceFileName, kLineNumbers,
  kSourceDebugExtension, kLocalVariables, kMethodOrder, kSingleStepEvents, kExceptionEvents, kFramePopEvents,
  kBreakpointEvents, kSuspend, kRedefineAny, kCurrentThreadCpuTime, kThreadCpuTime, kMethodEntryEvents,
  kMethodExitEvents, kAllClassHookEvents, kCompiledMethodEvents, kMonitorEvents, kVmAllocationEvents,
  kNativeBindEvents, kCollectionEvents, kObjectFreeEvents, kEarlyReturn, kOwnedMonitorDepths, kConstantPool,
  kNativePrefix, kRetransform, kRetransformAny, kHeapExhaustionEvents, kThreadExhaustionEvents, kEarlyVmStart,
  kEarlyClassHookEvents, kSampledAllocationEvents,
  kNone,  // Every environment has this one.
};
// clang-format on

template <class... Each>
constexpr uint64_t set_of(Each... members) {
  return (uint64_t{0} | ... | (uint64_t{1} << static_cast<int>(members)));
}

class TagTable;

struct Environment : jvmtiEnv {
  bool has(Capability capability) const { return (capabilities & set_of(capability)) != 0; }

  std::atomic<uint64_t> capabilities = set_of(Capability::kNone);
  std::atomic<uint64_t> events = 0;             // Enabled for all threads; see `bit_of`.
  std::atomic<uint64_t> events_of_threads = 0;  // Enabled for one thread, now or earlier.
  jvmtiEventCallbacks callbacks{};
  std::atomic<void*> storage = nullptr;
  std::atomic<TagTable*> tags = nullptr;
  Guarded<std::vector<std::string>, Rank::kLeaf> native_prefixes;
  std::atomic<bool> is_disposed = false;
  std::atomic<Environment*> next = nullptr;
};

// Unless there are agents from the start, the first to look finds the VM live.
inline constinit std::atomic<jvmtiPhase> phase = JVMTI_PHASE_LIVE;
inline constinit std::atomic<Environment*> first_environment = nullptr;

// In the order of their creation. Takes no lock.
template <class Visit>
void for_each_environment(const Visit& visit) {
  for (Environment* each = first_environment; each != nullptr; each = each->next) {
    if (!each->is_disposed) visit(*each);
  }
}

// The function table is filled in by topic, a file for each.
using Table = jvmtiInterface_1_;
void add_breakpoint_functions(Table& table);
void add_class_functions(Table& table);
void add_event_functions(Table& table);
void add_frame_functions(Table& table);
void add_heap_walk_functions(Table& table);
void add_member_functions(Table& table);
void add_module_functions(Table& table);
void add_monitor_functions(Table& table);
void add_raw_monitor_functions(Table& table);
void add_redefinition_functions(Table& table);
void add_system_functions(Table& table);
void add_tag_functions(Table& table);
void add_thread_functions(Table& table);

// Makes the runtime tell the agents what happens.
void start_listening();
// From Agent_OnLoad: prepares the VM for a debugger.
void become_debuggable();

}  // namespace hearth::jvmti
