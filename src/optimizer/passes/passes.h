#pragma once

// Each pass takes an ordered graph with no pending replacements, and leaves one.

#include "optimizer/il/graph.h"

namespace hearth::opt {

// Folds, merges equal values, forwards stores to loads, and removes checks and branches that are decided.
void number_values(Graph& graph);
// Partial escape analysis: an object is allocated only on the paths where it escapes, and locked only if it has.
void replace_objects(Graph& graph);
// Turns small, unpredictable diamonds into selects.
void convert_branches(Graph& graph);
void hoist_invariants(Graph& graph);
// Makes two loops of one that branches on an invariant.
void unswitch_loops(Graph& graph);
// Keeps in a phi a field that an innermost loop reads and then writes.
void carry_fields(Graph& graph);
// Computes the outcome of a loop that only counts.
void skip_idle_loops(Graph& graph);
// Replaces the range checks of a counted loop by one check before it.
void remove_range_checks(Graph& graph);
// Puts vector code before the innermost loops that allow it. Only `lower` may follow: checkpoints are out of place.
void vectorize(Graph& graph);
// Puts a copy that does several iterations for each test and poll before a small counted loop.
void unroll_loops(Graph& graph);
void remove_dead_stores(Graph& graph);
void remove_dead_code(Graph& graph);
// Drops checkpoints and refinements, and merges nodes into single instructions. Nothing moves after it.
void lower(Graph& graph);
// Keeps a lock that is about to be taken again.
void coarsen_locks(Graph& graph);
// In the stress mode `deoptimize`, puts a guard that fails at random before each node that can deoptimize.
void add_random_exits(Graph& graph);

}  // namespace hearth::opt
