#include "optimizer/regalloc/layout.h"

#include <algorithm>

namespace hearth::opt {
namespace {

constexpr float kUnlikelyShare = 0.12F;
constexpr float kRareShare = 0.004F;
constexpr uint32_t kRareCost = 4;

uint32_t cost_of_edge(const Block& from, const Block& to) {
  if (from.successors.size() == 1) return 0;
  if (to.terminator()->op == Op::kDeoptimize) return kRareCost;
  if (std::ranges::max(from.successors, {}, &Block::frequency) == &to) return 0;
  // Every loop is left once, however long it runs.
  float expected = from.frequency;
  for (const Loop* loop = from.loop; loop != nullptr && !loop->contains(&to); loop = loop->parent) {
    expected = std::min(expected, loop->preheader()->frequency);
  }
  return to.frequency < kRareShare * expected ? kRareCost : to.frequency < kUnlikelyShare * expected ? 1 : 0;
}

}  // namespace

Layout lay_out(const Graph& graph) {
  Layout layout{{graph.blocks.begin(), graph.blocks.end()}, std::vector<uint32_t>(graph.blocks.size(), UINT32_MAX)};
  layout.remoteness[0] = 0;
  for (const Block* block : graph.blocks) {
    for (const Block* successor : block->successors) {
      uint32_t& remoteness = layout.remoteness[successor->index];
      remoteness = std::min(remoteness, layout.remoteness[block->index] + cost_of_edge(*block, *successor));
    }
  }
  std::ranges::stable_sort(layout.blocks, {}, [&](const Block* block) { return layout.remoteness[block->index]; });
  return layout;
}

}  // namespace hearth::opt
