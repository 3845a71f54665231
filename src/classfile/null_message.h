#pragma once

#include <cstdint>
#include <string>

#include "classfile/class_file.h"

namespace hearth {

// Says what the instruction at `bci` could not do and what was null (JEP 358), in modified UTF-8. Empty if that
// instruction dereferences nothing or constructs the exception explicitly. The code is verified or trusted.
std::string null_pointer_message(const ClassFile& file, const MethodInfo& method, uint32_t bci);

}  // namespace hearth
