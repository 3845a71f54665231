#pragma once

// One compilation from start to installation, with its events.

#include <cstdint>

#include "base/events.h"
#include "model/method_label.h"
#include "optimizer/code_store.h"
#include "thread/thread.h"

namespace hearth {

// To cold code, or a native method to a wrapper, on the calling thread.
void compile_cold_and_install(Mutator& m, Method& method, bool profiles);

// What the verbose log says of how a request came about.
struct RequestContext {
  char reason;
  bool is_awaited;
  int compiler_thread;
  QueueState queue;
};

// On the calling thread.
CodeStore::Outcome install_stored_code(Mutator& m, const CodeStore::Wanted& wanted);

enum class Optimized { kInstalled, kTryAgain, kImpossible };
Optimized optimize_and_install(Mutator& m, OptimizationRequest request, const RequestContext& context);

}  // namespace hearth
