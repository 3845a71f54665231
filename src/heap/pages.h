#pragma once

#include <cstddef>
#include <cstdint>

namespace hearth {

// Zeroed, lazily backed memory anywhere in the address space. Null if there is none.
void* reserve_anywhere(size_t bytes);

// Makes the range read as zero, and gives its whole pages back to the system.
void release_pages(uintptr_t start, uintptr_t end);

// Backs untouched pages in one call, which costs less than a fault for each.
void populate_pages(uintptr_t start, uintptr_t end);

void prefer_huge_pages(uintptr_t start, uintptr_t end);

}  // namespace hearth
