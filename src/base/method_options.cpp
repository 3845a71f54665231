#include "base/method_options.h"

#include <algorithm>

#include "base/text.h"

namespace hearth {
namespace {

// In the order of MethodOptionKind.
constexpr std::string_view kNames[] = {
    "", "BackgroundCompilation PrintCompilation PrintInlining",
    "RepeatCompilation CompileThresholdScaling ControlIntrinsic DisableIntrinsic NoRTMLockEliding UseRTMLockEliding "
    "BlockLayoutByFrequency Vectorize VectorizeDebug CloneMapDebug IncrementalInlineForceCleanup MaxNodeLimit "
    "TestOptionInt TestOptionUint TestOptionBool TestOptionBool2 TestOptionStr TestOptionList TestOptionDouble",
    "Print Log Break Blackhole PrintAssembly PrintOptoAssembly PrintIntrinsics PrintNMethods PrintNativeNMethods "
    "PrintDebugInfo PrintRelocations PrintDependencies BreakAtExecute BreakAtCompile DumpReplay DumpInline "
    "TraceOptoPipelining TraceOptoOutput TraceSpilling PrintIdeal IGVPrintLevel"};

}  // namespace

MethodOptionKind kind_of_method_option(std::string_view name) {
  const std::string wanted = lower_case(name);
  for (size_t kind = 0; kind < std::size(kNames); ++kind) {
    if (std::ranges::count(split(kNames[kind], ' '), wanted, lower_case) != 0)
      return static_cast<MethodOptionKind>(kind);
  }
  return MethodOptionKind::kUnknown;
}

std::vector<std::string_view> method_option_names() {
  std::vector<std::string_view> names;
  for (const std::string_view group : kNames) std::ranges::copy(split(group, ' '), std::back_inserter(names));
  return names;
}

}  // namespace hearth
