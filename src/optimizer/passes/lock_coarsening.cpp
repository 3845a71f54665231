// Accesses may move into a locked region (JLS 17.4). No frame state lies between the two that go, so none is untrue.

#include <algorithm>

#include "optimizer/passes/passes.h"

namespace hearth::opt {

void coarsen_locks(Graph& graph) {
  for (Block* block : graph.blocks) {
    Node** unlock = nullptr;  // Since which nothing has happened that could show the lock to be free.
    for (Node*& node : block->nodes) {
      if (node->op == Op::kLock && unlock != nullptr && (*unlock)->input(0) == node->input(0)) {
        node = *std::exchange(unlock, nullptr) = nullptr;
      } else if (node->state != nullptr || node->has(kSafepoint | kWritesEverything)) {
        unlock = node->op == Op::kUnlock ? &node : nullptr;
      }
    }
    std::erase(block->nodes, nullptr);
  }
}

}  // namespace hearth::opt
