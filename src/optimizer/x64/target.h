#pragma once

#include "optimizer/regalloc/allocation.h"

namespace hearth::opt {

const Target& x64_target();

}  // namespace hearth::opt
