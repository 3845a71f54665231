#include "optimizer/passes/pipeline.h"

#include <algorithm>

#include "base/options.h"
#include "base/os.h"
#include "optimizer/il/printer.h"
#include "optimizer/il/verifier.h"
#include "optimizer/passes/passes.h"

namespace hearth::opt {
namespace {

constexpr int64_t kTimeLimitNanos = 60'000'000'000;
constexpr size_t kMemoryLimit = 512 * kMiB;

struct Pass {
  std::string_view name;
  void (*run)(Graph& graph);
  OptLevel least_level;
  bool needs_loops;
};

// clang-format off
constexpr Pass kPipeline[] = {
    {"gvn", number_values, OptLevel::kHot, true},
    {"escape", replace_objects, OptLevel::kHot, false},
    {"gvn", number_values, OptLevel::kHot, false},
    {"dce", remove_dead_code, OptLevel::kHot, false},
    {"licm", hoist_invariants, OptLevel::kWarm, true},
    {"unswitch", unswitch_loops, OptLevel::kHot, true},
    {"gvn", number_values, OptLevel::kHot, true},
    {"carry", carry_fields, OptLevel::kHot, true},
    {"idle", skip_idle_loops, OptLevel::kWarm, true},
    {"ranges", remove_range_checks, OptLevel::kWarm, true},
    {"selects", convert_branches, OptLevel::kWarm, false},
    {"gvn", number_values, OptLevel::kHot, true},
    {"vectors", vectorize, OptLevel::kWarm, true},
    {"unroll", unroll_loops, OptLevel::kHot, true},
    {"stores", remove_dead_stores, OptLevel::kHot, false},
    {"lower", lower, OptLevel::kWarm, false},
    {"locks", coarsen_locks, OptLevel::kWarm, false},
};
// clang-format on

constexpr bool runs_before(std::string_view earlier, std::string_view later) {
  return std::ranges::find(kPipeline, earlier, &Pass::name) < std::ranges::find(kPipeline, later, &Pass::name);
}
// An object must be invariant before its field is carried, and a length before its check can go.
static_assert(runs_before("licm", "carry") && runs_before("licm", "ranges"));
// A copy of a loop has no dependences on its checks, so nothing may move after it is made.
static_assert(runs_before("licm", "unroll") && runs_before("vectors", "unroll"));
// No guard may move between two stores once the first is gone.
static_assert(runs_before("unroll", "stores") && runs_before("stores", "lower"));
// Only then does each node that can deoptimize have its own state, and each object one name.
static_assert(runs_before("lower", "locks"));
// Escape analysis relies on the checkpoints that the builder placed, and on nothing having moved past them.
static_assert(runs_before("escape", "licm") && runs_before("escape", "selects"));

}  // namespace

bool verifies_itself() { return kDebug || options().verify_optimizer; }

bool run_passes(Graph& graph, OptLevel level, std::string* trace, PhaseClock& clock) {
  const int64_t deadline = monotonic_nanos() + kTimeLimitNanos;
  const auto verify = [&](std::string_view step) {
    const std::string flaw = verifies_itself() ? find_flaw(graph) : "";
    if (!flaw.empty()) fatal("the IL is flawed after {}: {}\n{}", step, flaw, to_text(graph));
  };
  verify("building");
  for (const Pass& pass : kPipeline) {
    if (level < pass.least_level || (pass.needs_loops && graph.loops.empty())) continue;
    pass.run(graph);
    clock.end(pass.name);
    if (trace != nullptr) *trace += fmt::format("after {}:\n{}", pass.name, to_text(graph));
    verify(pass.name);
    if (graph.arena.reserved_bytes() > kMemoryLimit || monotonic_nanos() > deadline) return false;
  }
  add_random_exits(graph);
  return true;
}

}  // namespace hearth::opt
