// The natives of the OpenJDK test library's WhiteBox class, through which tests ask about the VM and steer it.
#pragma once

#include <string_view>

#include "api/natives/native_table.h"

namespace hearth {

// Null, but for registerNatives, without -XX:+WhiteBoxAPI.
VmNative find_white_box_native(std::string_view name);

// Each is an instance method. The rows name no class, since it has had two names.
NativeTable white_box_compiler_natives();

}  // namespace hearth
