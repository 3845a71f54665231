// The options that HotSpot lets a compile command or a directive set for single methods.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hearth {

enum class MethodOptionKind : uint8_t {
  kUnknown,
  kObeyed,
  kTuning,   // Only tunes HotSpot.
  kLacking,  // Promises a behaviour that Hearth does not have.
};

// Names are compared without regard to case.
MethodOptionKind kind_of_method_option(std::string_view name);
std::vector<std::string_view> method_option_names();

}  // namespace hearth
