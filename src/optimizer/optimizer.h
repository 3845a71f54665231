#pragma once

// One SSA compiler for the `warm` and `hot` levels. A level is an inlining budget and a list of passes.
//
// The builder turns bytecode into IL, inlining and folding as it goes, and leaves out what the profile has never
// seen behind deoptimization exits. Passes then rewrite the graph, a linear scan allocates registers, and the back end
// emits relocatable code with a table of its safepoints.

#include <cstdint>
#include <optional>
#include <string>

#include "base/function_ref.h"
#include "base/jit_options.h"
#include "codecache/body.h"
#include "model/method.h"
#include "thread/thread.h"

namespace hearth {

struct OptimizationRequest {
  Method* method;
  OptLevel level;
  // For code that takes over a baseline frame at a loop header, where the operand stack is empty.
  std::optional<uint32_t> entry_bci = std::nullopt;
  uint32_t locks_at_entry = 0;
  bool saves_space = false;  // The code cache is under pressure.
  std::string* trace = nullptr;
  bool traces_passes = false;
  uint32_t compile_id = 0;  // For the events.
};

struct OptimizationResult {
  std::string failure;         // Empty on success.
  uint32_t bytecode_size = 0;  // Inlined methods included.
};

// On success calls `install`, while the code's constants and classes are still kept alive. The caller keeps the
// method alive. Lets safepoints happen.
OptimizationResult optimize(Mutator& m, const OptimizationRequest& request, FunctionRef<void(CompiledMethod&)> install);

}  // namespace hearth
