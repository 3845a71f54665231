#pragma once

#include <cstdint>
#include <span>

#include "base/function_ref.h"
#include "thread/thread.h"

namespace hearth {

// The heap just after a collection, while the world is still stopped. Eden is then empty, and in the other spaces
// objects and marked gaps (heap/gaps.h) follow each other.
struct WalkableHeap {
  static void for_each_mirror(FunctionRef<void(Ref)> visit);
  static void for_each_other_object(FunctionRef<void(Ref)> visit);

  std::span<Thread* const> threads;
};

enum class Objects : uint8_t {
  kLive,  // After a full collection.
  kAll,   // After a young one, so with the old objects that are unreachable. Their fields are valid too.
};

// Collects and then runs `inspect`; but does neither in a critical region.
void with_walkable_heap(Mutator& m, Objects objects, FunctionRef<void(const WalkableHeap&)> inspect);

}  // namespace hearth
