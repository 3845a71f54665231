// Flags, the collector, and what this VM includes.

#include "api/whitebox/white_box.h"

#include "base/flags.h"
#include "base/os.h"
#include "heap/heap.h"
#include "runtime/boxing.h"
#include "runtime/strings.h"
#include "thread/safepoint.h"
#include "x64/cpu.h"

namespace hearth {
namespace {

// As the test library numbers them. -XX:+UseSerialGC is accepted, and runs the same collector.
enum Collector : int32_t { kSerial = 1, kParallel = 2 };

template <class T>
Result<Ref> get_flag(Mutator& m, Ref /*self*/, Ref name) {
  const std::optional<Flag> flag = name ? find_flag(text_of(name)) : std::nullopt;
  if (!flag) return Ref();
  const FlagValue value = flag_value(*flag);
  const T* held = std::get_if<T>(&value);
  if (held == nullptr) return Ref();
  if constexpr (std::is_same_v<T, std::string>) {
    return new_string(m, *held);
  } else {
    return box(m,
               std::is_same_v<T, bool>     ? BasicType::kBoolean
               : std::is_same_v<T, double> ? BasicType::kDouble
                                           : BasicType::kLong,
               to_slot(*held));
  }
}

template <bool kAnswer>
bool answer(Mutator& /*m*/) {
  return kAnswer;
}

bool is_collector_supported(Mutator& /*m*/, Ref /*self*/, int32_t collector) {
  return collector == kSerial || collector == kParallel;
}
bool is_collector_selected(Mutator& /*m*/, Ref /*self*/, int32_t collector) { return collector == kParallel; }
void collect_fully(Mutator& m) { collect_all(m, GcCause::kDiagnostic); }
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
    native<get_flag<bool>>("", "getBooleanVMFlag"),
    native<get_flag<int64_t>>("", "getIntVMFlag"),
    native<get_flag<int64_t>>("", "getUintVMFlag"),
    native<get_flag<int64_t>>("", "getIntxVMFlag"),
    native<get_flag<int64_t>>("", "getUintxVMFlag"),
    native<get_flag<int64_t>>("", "getUint64VMFlag"),
    native<get_flag<int64_t>>("", "getSizeTVMFlag"),
    native<get_flag<double>>("", "getDoubleVMFlag"),
    native<get_flag<std::string>>("", "getStringVMFlag"),
    native<is_collector_supported>("", "isGCSupported"),
    native<is_collector_selected>("", "isGCSelected"),
    native<answer<true>>("", "isGCSelectedErgonomically"),
    native<collect_fully>("", "fullGC"),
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
  for (const NativeTable table : {NativeTable(kNatives), white_box_compiler_natives()}) {
    for (const NativeEntry& entry : table) {
      if (entry.key == native_key(name, native_key("."))) return entry.function;
    }
  }
  return nullptr;
}

}  // namespace hearth
