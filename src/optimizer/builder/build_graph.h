#pragma once

#include "optimizer/builder/vm_view.h"
#include "optimizer/il/graph.h"
#include "optimizer/optimizer.h"

namespace hearth::opt {

OptimizationResult build_graph(const OptimizationRequest& request, VmView& vm, Graph& graph);

}  // namespace hearth::opt
