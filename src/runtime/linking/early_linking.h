#pragma once

// Linking ahead of an instruction's first run, where that needs no class loader, initializer or bootstrap method. These
// leave an entry as it is if they cannot link it so, and raise nothing.

#include <cstdint>

#include "model/class.h"
#include "thread/thread.h"

namespace hearth {

bool link_class_early(Mutator& m, ClassVersion& version, Class& holder, uint16_t index);
// A static member is only resolved, so its class need not be initialized.
void link_instruction_early(Mutator& m, Method& method, uint32_t bci);

}  // namespace hearth
