#include "heap/pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "base/bits.h"
#include "base/os.h"

namespace hearth {
namespace {

bool advise(uintptr_t start, uintptr_t end, int advice) {
  return start >= end || madvise(reinterpret_cast<void*>(start), end - start, advice) == 0;
}

void zero(uintptr_t start, uintptr_t end) { std::memset(reinterpret_cast<void*>(start), 0, end - start); }

}  // namespace

void* reserve_anywhere(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

void release_pages(uintptr_t start, uintptr_t end) {
  if (start >= end) return;
  const uintptr_t first_page = std::min(align_up(start, kPageSize), end);
  const uintptr_t last_page = std::max(align_down(end, kPageSize), first_page);
  zero(start, first_page);
  if (!advise(first_page, last_page, MADV_DONTNEED)) zero(first_page, last_page);  // Refused after mlockall.
  zero(last_page, end);
}

// Both are hints: where the kernel refuses one, pages are faulted in one by one.
void populate_pages(uintptr_t start, uintptr_t end) { advise(align_up(start, kPageSize), end, MADV_POPULATE_WRITE); }
void prefer_huge_pages(uintptr_t start, uintptr_t end) { advise(align_up(start, kPageSize), end, MADV_HUGEPAGE); }

}  // namespace hearth
