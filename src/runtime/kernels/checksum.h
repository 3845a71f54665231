// Checksum kernels (see copy.h).
#pragma once

#include <cstdint>
#include <span>

namespace hearth::kernels {

// Whether this processor can run crc32c().
bool has_crc32c();
// Without the first and the last inversion.
uint32_t crc32c(uint32_t crc, std::span<const uint8_t> bytes);

}  // namespace hearth::kernels
