#include "base/low_memory.h"

#include <sys/mman.h>

#include <cerrno>

namespace hearth {

void* reserve_between(uintptr_t lowest, uintptr_t limit, size_t bytes) {
  constexpr size_t kStep = 64 * kMiB;
  for (uintptr_t start = align_up(lowest, 2 * kMiB); start + bytes <= limit; start += kStep) {
    void* memory = mmap(reinterpret_cast<void*>(start), bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (address_of(memory) == start) return memory;
    if (memory != MAP_FAILED) {
      munmap(memory, bytes);  // Kernels before 4.17 take the address as a hint.
    } else if (errno != EEXIST) {
      break;
    }
  }
  return nullptr;
}

}  // namespace hearth
