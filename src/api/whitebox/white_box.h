// The natives of the OpenJDK test library's WhiteBox class, through which tests ask about the VM and steer it.
#pragma once

#include <string_view>

#include "api/natives/native_table.h"
#include "runtime/reflection.h"

namespace hearth {

// Null, but for registerNatives, without -XX:+WhiteBoxAPI.
VmNative find_white_box_native(std::string_view name);

// The version that has the code and the profile.
inline Method& current_method_of(Ref executable) { return method_of_reflected(executable).current(); }

// Each is an instance method. The rows name no class, since it has had two names.
NativeTable white_box_compiler_natives();
NativeTable white_box_code_blob_natives();
NativeTable white_box_flag_natives();

}  // namespace hearth
