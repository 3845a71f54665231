#include "runtime/kernels/checksum.h"

#include <nmmintrin.h>

#include <cstring>

namespace hearth::kernels {

bool has_crc32c() { return __builtin_cpu_supports("sse4.2") != 0; }

[[gnu::target("sse4.2")]] uint32_t crc32c(uint32_t crc, std::span<const uint8_t> bytes) {
  uint64_t wide = crc;
  for (uint64_t word = 0; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    wide = _mm_crc32_u64(wide, word);
  }
  crc = static_cast<uint32_t>(wide);
  for (const uint8_t byte : bytes) crc = _mm_crc32_u8(crc, byte);
  return crc;
}

}  // namespace hearth::kernels
