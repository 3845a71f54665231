#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/object.h"
#include "thread/thread.h"

namespace hearth {

// A strong root and what it held when it was marked from. Updating from the value is safe if a root is listed twice.
struct MarkedRoot {
  Ref* root;
  Ref object;
};

// Marks every live object in Spaces::marks and every live LoaderData, and processes references. A soft reference
// that has gone unused for more than `soft_reference_millis` counts as weak. Returns the strong roots.
// The world is stopped and the young generation empty.
std::vector<MarkedRoot> mark_heap(std::span<Thread* const> threads, int64_t soft_reference_millis, int workers);

}  // namespace hearth
