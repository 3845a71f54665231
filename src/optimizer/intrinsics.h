#pragma once

#include "model/method.h"

namespace hearth {

// Whether the optimizer has IL of its own to put in place of a call.
bool has_optimized_intrinsic(const Method& method);

}  // namespace hearth
