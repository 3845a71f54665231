#pragma once

// What the loop passes share.

#include <cstdint>
#include <optional>

#include "optimizer/il/graph.h"

namespace hearth::opt {

LocationSet locations_written_in(const Graph& graph, const Loop& loop);
// Whether a call runs in at least this share of the iterations.
bool calls_often(const Graph& graph, const Loop& loop, float share);
inline float trip_count(const Loop& loop) { return loop.header->frequency / loop.preheader()->frequency; }

// A guard to be put at the end of the preheader. If it fails, `trap` is remembered at the loop's header.
// Null if that has happened more often than `allowed_failures`.
Node* make_entry_guard(Graph& graph, const Loop& loop, const Test& test, Trap trap, uint32_t allowed_failures = 0);
// Simplifies a pure node and puts it at the end of the preheader.
Node* add_to_preheader(Graph& graph, const Loop& loop, Node* node);

// What an i32 phi of the loop's header gains in each iteration, if that is a constant.
std::optional<int32_t> step_of(const Loop& loop, Node* value);

// A loop whose header leaves unless `index` is below (or, going down, above) an invariant limit.
struct CountedLoop {
  Node* index;
  int32_t step;
  Node* limit;
  bool includes_limit;
  Block* body;  // The header's successor in the loop.
};
std::optional<CountedLoop> as_counted(const Loop& loop);

}  // namespace hearth::opt
