#include "x64/disassembly.h"

#include <Zydis/Disassembler.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include "base/bits.h"

namespace hearth::x64 {

std::string disassemble(std::span<const uint8_t> code) {
  constexpr const char* kLibrary = "libZydis.so.4.0";
  static void* const library = dlopen(kLibrary, RTLD_NOW);
  if (library == nullptr) return fmt::format("  disassembly needs {} (Debian: libzydis4.0)\n", kLibrary);
  static const auto decode =
      reinterpret_cast<decltype(&ZydisDisassembleIntel)>(dlsym(library, "ZydisDisassembleIntel"));
  std::string text;
  while (!code.empty()) {
    ZydisDisassembledInstruction instruction;
    const uintptr_t address = address_of(code.data());
    const bool is_valid =
        ZYAN_SUCCESS(decode(ZYDIS_MACHINE_MODE_LONG_64, address, code.data(), code.size(), &instruction));
    text += is_valid ? fmt::format("  {:016X}  {}\n", address, instruction.text)
                     : fmt::format("  {:016X}  db {:#04x}\n", address, code[0]);
    code = code.subspan(is_valid ? instruction.info.length : 1);
  }
  return text;
}

}  // namespace hearth::x64
