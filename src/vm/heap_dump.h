#pragma once

#include <string>

#include "heap/walkable_heap.h"

namespace hearth {

inline constexpr int kHighestGzipLevel = 9;

struct HeapDumpRequest {
  std::string path;  // %p is the process id.
  Objects objects;
  int gzip_level = 0;  // 0 does not compress.
  bool overwrites = false;
};

struct HeapDumpOutcome {
  bool succeeded;
  std::string message;
};

// Writes the heap in the HPROF format, to a file that only its owner can read.
HeapDumpOutcome dump_heap(Mutator& m, const HeapDumpRequest& request);

}  // namespace hearth
