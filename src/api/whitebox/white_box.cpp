// The collector, and what this VM includes.

#include "api/whitebox/white_box.h"

#include "base/options.h"
#include "base/os.h"
#include "heap/heap.h"
#include "heap/spaces.h"
#include "heap/walkable_heap.h"
#include "model/known.h"
#include "runtime/strings.h"
#include "thread/safepoint.h"
#include "x64/cpu.h"

namespace hearth {
namespace {

// As the test library numbers them. -XX:+UseSerialGC is accepted, and runs the same collector.
enum Collector : int32_t { kSerial = 1, kParallel = 2 };

template <bool kAnswer>
bool answer(Mutator& /*m*/) {
  return kAnswer;
}

bool is_collector_supported(Mutator& /*m*/, Ref /*self*/, int32_t collector) {
  return collector == kSerial || collector == kParallel;
}
bool is_collector_selected(Mutator& /*m*/, Ref /*self*/, int32_t collector) { return collector == kParallel; }
void collect_fully(Mutator& m) { collect_all(m, GcCause::kDiagnostic); }
bool is_old(Mutator& /*m*/, Ref /*self*/, Ref object) { return !spaces->is_young(object); }
int64_t object_size(Mutator& /*m*/, Ref /*self*/, Ref object) { return static_cast<int64_t>(size_of(object)); }
int64_t object_address(Mutator& /*m*/, Ref /*self*/, Ref object) { return static_cast<int64_t>(object.address()); }
int32_t reference_size(Mutator& /*m*/) { return sizeof(Ref); }

int32_t count_classes(Mutator& /*m*/, Ref /*self*/, Ref name) {
  const std::string wanted = internal_name_of(name);
  int32_t count = 0;
  LoaderData::for_each([&](LoaderData& loader) {
    const LockGuard guard(loader.mutex);
    count += static_cast<int32_t>(std::ranges::count(loader.classes(), wanted, &Class::name));
  });
  return count;
}

void collect_young_objects(Mutator& m) {
  with_walkable_heap(m, Objects::kAll, [](const WalkableHeap& /*heap*/) {});
}
void stop_the_world(Mutator& m) { const StoppedWorld stopped(m); }
int32_t page_size(Mutator& /*m*/) { return kPageSize; }
int32_t count_aot_libraries(Mutator& /*m*/) { return 0; }
Result<Ref> libc_name(Mutator& m) { return new_string(m, "glibc"); }

Result<Ref> cpu_features(Mutator& m) {
  const x64::CpuFeatures& cpu = x64::cpu();
  const std::pair<bool, std::string_view> features[] = {{cpu.sse41, "sse4.1"},
                                                        {cpu.popcnt, "popcnt"},
                                                        {cpu.lzcnt, "lzcnt"},
                                                        {cpu.bmi, "bmi1, bmi2"},
                                                        {cpu.fma, "fma"},
                                                        {cpu.avx_level >= 1, "avx"},
                                                        {cpu.avx_level >= 2, "avx2"},
                                                        {cpu.avx_level >= 3, "avx512f, avx512bw, avx512dq, avx512vl"}};
  std::string text = "cmov, sse, sse2";
  for (const auto& [is_present, name] : features) {
    if (is_present) text.append(", ").append(name);
  }
  return new_string(m, text);
}

constexpr std::array kNatives = {
    native<is_collector_supported>("", "isGCSupported"),
    native<is_collector_selected>("", "isGCSelected"),
    native<answer<true>>("", "isGCSelectedErgonomically"),
    native<collect_fully>("", "fullGC"),
    native<collect_young_objects>("", "youngGC"),
    native<is_old>("", "isObjectInOldGen0"),
    native<object_size>("", "getObjectSize0"),
    native<object_address>("", "getObjectAddress0"),
    native<reference_size>("", "getHeapOopSize"),
    native<count_classes>("", "countAliveClasses0"),
    native<answer<false>>("", "supportsConcurrentGCBreakpoints"),
    native<stop_the_world>("", "forceSafepoint"),
    native<answer<true>>("", "isC2OrJVMCIIncluded"),
    native<answer<false>>("", "isJVMCISupportedByGC"),
    native<answer<false>>("", "isGCSupportedByJVMCICompiler"),
    native<answer<false>>("", "isCDSIncluded"),
    native<answer<true>>("", "isJFRIncluded"),
    native<answer<true>>("", "isJVMTIIncluded"),
    native<answer<false>>("", "isDTraceIncluded"),
    native<count_aot_libraries>("", "aotLibrariesCount"),
    native<page_size>("", "getVMPageSize"),
    native<libc_name>("", "getLibcName"),
    native<cpu_features>("", "getCPUFeatures"),
};

}  // namespace

VmNative find_white_box_native(std::string_view name) {
  if (name == "registerNatives") return vm_native<do_nothing>;
  if (!options().white_box_api) return nullptr;
  for (const NativeTable table :
       {NativeTable(kNatives), white_box_compiler_natives(), white_box_code_blob_natives(), white_box_flag_natives()}) {
    for (const NativeEntry& entry : table) {
      if (entry.key == native_key(name, native_key("."))) return entry.function;
    }
  }
  return nullptr;
}

}  // namespace hearth
