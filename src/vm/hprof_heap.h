#pragma once

#include "heap/walkable_heap.h"
#include "vm/hprof_writer.h"

namespace hearth {

// The classes, the threads' stacks, the objects and the roots.
void write_hprof_heap(const WalkableHeap& heap, HprofWriter& out);

}  // namespace hearth
