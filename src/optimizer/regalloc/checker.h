#pragma once

#include <string>

#include "optimizer/regalloc/allocation.h"

namespace hearth::opt {

// Runs an allocation's steps on symbols instead of numbers, along every path, and shares none of the allocator's
// analyses. A collection spoils each reference that the safepoint's map leaves out. Returns the first read of a place
// that may not hold the value meant, or the first unmet need of a node; empty if there is none.
std::string find_flaw(const Graph& graph, const Allocation& allocation, const Target& target);

}  // namespace hearth::opt
