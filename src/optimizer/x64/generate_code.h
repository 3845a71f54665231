#pragma once

#include <vector>

#include "codecache/body.h"
#include "optimizer/optimizer.h"
#include "optimizer/regalloc/allocation.h"

namespace hearth::opt {

struct GeneratedCode {
  RelocatableCode code;  // An object constant's symbol holds its number.
  SafepointTableParts safepoints;
  uint32_t frame_size;
  std::vector<bool> needed_constants;
};

// Nothing if an instruction has no encoding.
std::optional<GeneratedCode> generate_code(const OptimizationRequest& request, Graph& graph, const Layout& layout,
                                           const Allocation& allocation);

}  // namespace hearth::opt
