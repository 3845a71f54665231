#pragma once

#include "classfile/class_file.h"

namespace hearth {

// Whether nothing could tell a run of one method from a run of the other: they have the same instructions, handlers
// and lines, and name the same constants, wherever their pools keep those. The code need not
// have been verified.
bool are_equivalent(const ClassFile& one_file, const MethodInfo& one, const ClassFile& other_file,
                    const MethodInfo& other);

}  // namespace hearth
