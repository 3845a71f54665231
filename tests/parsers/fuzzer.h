#pragma once

// Each *_fuzzer.cpp is a libFuzzer target that defines `check_input`.

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace hearth {

// Aborts if the parser misbehaves. The current directory is a scratch one.
void check_input(std::string_view input);

}  // namespace hearth

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  hearth::check_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
