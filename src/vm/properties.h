#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/options.h"

namespace hearth {

inline constexpr std::string_view kVmName = "Hearth 64-Bit Server VM";
// As java.vm.info has it.
const char* execution_mode_name();

// The JDK home that this library belongs to; empty if there is none.
const std::string& java_home();

// RuntimeMXBean.getInputArguments(), with spaces between.
std::string joined_vm_arguments();

// The VM's own properties, then the user's; each name once. The text is in the locale's encoding.
std::span<const Options::Property> system_properties();

}  // namespace hearth
