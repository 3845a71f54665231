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
// Null if there is none.
const char* find_system_property(std::string_view name);
// For agents, before the class library has read them.
void set_system_property(std::string_view name, std::string_view value);

}  // namespace hearth
