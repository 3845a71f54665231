// A store to a field goes if the same block stores there again before anything could look.

#include <algorithm>
#include <vector>

#include "model/class.h"
#include "optimizer/passes/passes.h"

namespace hearth::opt {
namespace {

constexpr size_t kMostRemembered = 8;

bool is_to_same_field(const Node& one, const Node& other) {
  return base_of(one.input(0)) == base_of(other.input(0)) && one.value == other.value &&
         one.memory_type == other.memory_type;
}

bool is_outside_all_fields(const Node& access) {
  const Class* cls = access.input(0)->facts.cls;
  return access.input(0)->is_constant() || (cls != nullptr && cls->kind == ClassKind::kPrimitiveArray);
}

bool may_see_any_field(const Node& node) {
  if (node.is(Node::kVolatile)) return true;
  if (node.op == Op::kLoadUnsafe) return !is_outside_all_fields(node);
  if (node.op == Op::kStoreUnsafe) return node.written() == kAllLocations;
  if (node.op == Op::kCheckpoint || node.op == Op::kRefine || node.op == Op::kKeepAlive) return false;
  return !node.has(kPure | kReads | kWritesLocation);
}

}  // namespace

void remove_dead_stores(Graph& graph) {
  std::vector<const Node*> later;
  for (Block* block : graph.blocks) {
    later.clear();
    for (auto at = block->nodes.rbegin(); at != block->nodes.rend(); ++at) {
      const Node& node = **at;
      if (may_see_any_field(node)) {
        later.clear();
      } else if (node.has(kReads)) {
        std::erase_if(later, [&](const Node* store) { return store->location == node.location; });
      } else if (node.op == Op::kStoreField) {
        if (std::ranges::any_of(later, [&](const Node* store) { return is_to_same_field(*store, node); })) {
          *at = nullptr;
        } else if (later.size() < kMostRemembered) {
          later.push_back(&node);
        }
      }
    }
    std::erase(block->nodes, nullptr);
  }
}

}  // namespace hearth::opt
