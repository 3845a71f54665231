#pragma once

#include <span>

#include "heap/marking.h"

namespace hearth {

// After marking: frees dead mirrors, slides the old space's live objects to its start, updates every reference and
// clears the weak roots of dead objects. It reads no object's class.
void compact_heap(std::span<const MarkedRoot> roots, int workers);

}  // namespace hearth
