// Unchecked loads of the class file's big-endian integers.
#pragma once

#include <cstdint>

namespace hearth {

constexpr uint16_t load_u2(const uint8_t* at) { return static_cast<uint16_t>(at[0] << 8 | at[1]); }
constexpr uint32_t load_u4(const uint8_t* at) { return uint32_t{load_u2(at)} << 16 | load_u2(at + 2); }
constexpr uint64_t load_u8(const uint8_t* at) { return uint64_t{load_u4(at)} << 32 | load_u4(at + 4); }
constexpr int16_t load_s2(const uint8_t* at) { return static_cast<int16_t>(load_u2(at)); }
constexpr int32_t load_s4(const uint8_t* at) { return static_cast<int32_t>(load_u4(at)); }

}  // namespace hearth
