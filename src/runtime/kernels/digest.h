// Kernels (see copy.h) for the compression functions of FIPS 180-4 and RFC 1321. Each takes one block.
#pragma once

#include <cstdint>

namespace hearth::kernels {

// Whether this processor can run sha1() and sha256().
bool has_sha();

void md5(uint32_t* state, const uint8_t* block);
void sha1(uint32_t* state, const uint8_t* block);
void sha256(uint32_t* state, const uint8_t* block, const uint32_t* round_constants);
void sha512(uint64_t* state, const uint8_t* block, const uint64_t* round_constants);

}  // namespace hearth::kernels
