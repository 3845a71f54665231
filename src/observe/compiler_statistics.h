// What the compilers have done since the VM started. It is always counted, since a tool may ask at any time.
#pragma once

#include <array>
#include <cstdint>

namespace hearth {

struct CompilerStatistics {
  struct Compilation {
    enum class Kind : uint8_t { kNone, kMethod, kLoop, kNative };  // As jstat numbers them.

    Kind kind = Kind::kNone;
    uint32_t bytecode_size = 0;
    std::array<char, 160> method{};  // "a/B name", cut short, and a NUL.
  };

  int64_t bodies = 0;
  int64_t loop_bodies = 0;  // Among those.
  int64_t failures = 0;
  int64_t invalidations = 0;        // Bodies that were discarded, other than for newer code or for room.
  int64_t bytecode_bytes = 0;       // With what was inlined.
  int64_t loop_bytecode_bytes = 0;  // Among those.
  int64_t code_bytes = 0;
  int64_t total_nanos = 0;
  int64_t peak_nanos = 0;
  Compilation last;
  Compilation last_failed;
};

void start_compiler_statistics();
CompilerStatistics compiler_statistics();

}  // namespace hearth
