#pragma once

// A check that fails often, and whose handler drops the exception, jumps straight there: the exception is never made,
// which no program can tell.

#include <cstdint>
#include <optional>

#include "model/trap.h"

namespace hearth::opt {

struct Scope;
struct Test;
class VmView;

// Failures of one check that make it worth that path.
inline constexpr uint32_t kFrequentExceptions = 8;

// The handler to jump to if this guard of the scope's current instruction fails; nothing if it must deoptimize.
std::optional<uint32_t> handler_that_ignores(VmView& vm, const Scope& scope, const Test& test, Trap trap);

}  // namespace hearth::opt
