// Kernels (see copy.h) for Base64, on whole groups: three bytes, or four digits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace hearth::kernels {

// Whether this processor can run them.
bool has_base64();

void encode_base64(uint8_t* to, const uint8_t* from, size_t groups, bool for_url);
// Stops before a group with something other than digits in it. Returns the number of groups done.
size_t decode_base64(uint8_t* to, const uint8_t* from, size_t groups, bool for_url);

}  // namespace hearth::kernels
