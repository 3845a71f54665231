#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace hearth::x64 {

// A line for each instruction, with its address. Loads Zydis on first use; without it, one line that says so.
std::string disassemble(std::span<const uint8_t> code);

}  // namespace hearth::x64
