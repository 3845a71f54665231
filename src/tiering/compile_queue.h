#pragma once

// Requests for the optimizer, and the background threads that serve them. Loops that are waiting come first, then
// whatever has the most heat (MethodState::heat) for its cost. Threads start on first need.

#include "optimizer/optimizer.h"
#include "thread/thread.h"
#include "tiering/compilation.h"

namespace hearth {

// Called on a compiler thread when a request has been served.
using CompletionHandler = void (*)(const OptimizationRequest& request, Optimized outcome);

// The method stays alive until then. If `waits`, returns only then.
void enqueue_compilation(Mutator& m, const OptimizationRequest& request, char reason, bool waits,
                         CompletionHandler on_completion);

int most_compiler_threads();
size_t queue_length();
// Under the queue's lock.
void for_each_queued_request(FunctionRef<void(const OptimizationRequest&)> visit);
// While the queue is paused no request is taken from it, and methods wait there instead of getting cold code.
void pause_queue(bool pauses);
bool is_queue_paused();

}  // namespace hearth
