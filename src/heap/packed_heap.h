#pragma once

#include <span>

#include "base/function_ref.h"
#include "thread/thread.h"

namespace hearth {

// The heap just after a full collection, while the world is still stopped.
struct PackedHeap {
  static void for_each_mirror(FunctionRef<void(Ref)> visit);
  static void for_each_other_object(FunctionRef<void(Ref)> visit);

  std::span<Thread* const> threads;
};

// Collects and then runs `inspect`; but does neither in a critical region.
void with_packed_heap(Mutator& m, FunctionRef<void(const PackedHeap&)> inspect);

}  // namespace hearth
