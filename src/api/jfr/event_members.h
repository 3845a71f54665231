#pragma once

// The members that jdk.jfr expects the VM to give an event class. Its own instrumentation fills the methods in.

#include <cstdint>
#include <string_view>
#include <vector>

#include "classfile/class_file.h"

namespace hearth::jfr {

inline constexpr std::string_view kHandlerName = "eventHandler";
inline constexpr std::string_view kHandlerDescriptor = "Ljava/lang/Object;";

// The class with those members that it lacks; empty if its constant pool or its tables have no room for them.
std::vector<uint8_t> with_event_members(const ClassFile& file);

// For jdk.jfr.Event, whose methods are final only so that programs do not override them.
std::vector<uint8_t> without_final_methods(const ClassFile& file);

}  // namespace hearth::jfr
