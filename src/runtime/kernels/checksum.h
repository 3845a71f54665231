// Checksum kernels (see copy.h).
#pragma once

#include <cstdint>
#include <span>

namespace hearth::kernels {

// Whether this processor can run them.
bool has_checksums();

// Without the first and the last inversion.
uint32_t crc32c(uint32_t crc, std::span<const uint8_t> bytes);
// With them, as in zlib.
uint32_t crc32(uint32_t crc, std::span<const uint8_t> bytes);
uint32_t adler32(uint32_t adler, std::span<const uint8_t> bytes);

}  // namespace hearth::kernels
