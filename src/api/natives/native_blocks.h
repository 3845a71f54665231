#pragma once

// Unsafe's memory, which is malloc's. Direct buffers die in crowds, at a collection, and malloc then gives their pages
// back just before the next ones need them. So a large block rests here for a second or two before it is freed.

#include <cstddef>

namespace hearth {

void* allocate_native_block(size_t bytes);
void free_native_block(void* block);

}  // namespace hearth
