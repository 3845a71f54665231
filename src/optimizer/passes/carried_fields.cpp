// A field that each iteration reads and then writes, such as a cursor, is read once before the loop. The store stays,
// so memory is right at every exit.

#include <bit>
#include <vector>

#include "optimizer/passes/passes.h"

namespace hearth::opt {
namespace {

// Each takes a register.
constexpr int kMostCarried = 3;

bool is_load_of(const Node& node, const Node& store) {
  return node.op == Op::kLoadField && !node.is(Node::kVolatile) && node.value == store.value &&
         node.location == store.location && node.memory_type == store.memory_type &&
         base_of(node.input(0)) == base_of(store.input(0));
}

// The store is in every iteration, and nothing else there writes its location.
bool carry(Graph& graph, const Loop& loop, const Node& store) {
  Node* phi = nullptr;
  for (Block* block : graph.blocks_of(loop)) {
    if (block != store.block && store.block->dominates(block)) continue;
    for (Node* load : block->nodes) {
      if (load == &store) break;
      if (!is_load_of(*load, store) || loop.contains(load->input(0))) continue;
      if (phi == nullptr) {
        phi = graph.add_phi(loop.header, load->type, 2);
        phi->facts = load->facts;
        loop.preheader()->insert_before_terminator(phi->input(0) = graph.clone(*load));
        phi->input(1) = store.input(1);
      }
      load->replacement = phi;
    }
  }
  return phi != nullptr;
}

int carry_in(Graph& graph, const Loop& loop) {
  LocationSet written = 0;
  LocationSet written_again = 0;
  std::vector<const Node*> stores;
  for (const Block* block : graph.blocks_of(loop)) {
    for (const Node* node : block->nodes) {
      written_again |= written & node->written();
      written |= node->written();
      if (node->op == Op::kStoreField && block->dominates(loop.latch())) stores.push_back(node);
    }
  }
  int carried = 0;
  for (const Node* store : stores) {
    const bool is_alone = std::has_single_bit(store->written()) && (store->written() & written_again) == 0;
    if (carried < kMostCarried && is_alone && size_of(store->memory_type) >= sizeof(int32_t))
      carried += carry(graph, loop, *store) ? 1 : 0;
  }
  return carried;
}

}  // namespace

void carry_fields(Graph& graph) {
  int carried = 0;
  for (const Loop* loop : graph.loops) carried += loop->is_innermost ? carry_in(graph, *loop) : 0;
  if (carried != 0) apply_replacements(graph);
}

}  // namespace hearth::opt
