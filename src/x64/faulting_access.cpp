// Encodings are from the Intel SDM, volume 2, chapter 2.
#include "x64/faulting_access.h"

#include <algorithm>
#include <initializer_list>

namespace hearth {
namespace {

bool is_one_of(uint8_t byte, std::initializer_list<uint8_t> candidates) {
  return std::ranges::contains(candidates, byte);
}

// Of the ModR/M byte, with the SIB byte and the displacement that it calls for.
size_t address_length(const uint8_t* modrm) {
  const int mod = modrm[0] >> 6;
  const bool has_sib = (modrm[0] & 7) == 4;
  const bool has_no_base = mod == 0 && (modrm[has_sib ? 1 : 0] & 7) == 5;
  return 1 + (has_sib ? 1 : 0) + (mod == 1 ? 1 : 0) + (mod == 2 || has_no_base ? 4 : 0);
}

}  // namespace

const uint8_t* faulting_instruction(const ucontext_t& context) {
  return reinterpret_cast<const uint8_t*>(context.uc_mcontext.gregs[REG_RIP]);
}

size_t memory_access_length(const uint8_t* instruction) {
  const uint8_t* at = instruction;
  bool is_16_bit = false;
  for (; is_one_of(*at, {0x66, 0xf0, 0xf2, 0xf3}); ++at) is_16_bit |= *at == 0x66;
  if ((*at & 0xf0) == 0x40) ++at;  // REX

  size_t immediate = 0;
  if (is_one_of(*at, {0x0f, 0xc4, 0xc5})) {  // The two-byte opcode map, directly or through VEX.
    if (*at == 0xc4 && (*++at & 0x1f) != 1) return 0;
    at += *at == 0x0f ? 1 : 2;
    if (!is_one_of(*at, {0x10, 0x11, 0x6e, 0x6f, 0x7e, 0x7f, 0xb0, 0xb1, 0xb6, 0xb7, 0xbe, 0xbf, 0xc0, 0xc1, 0xd6}))
      return 0;
  } else if (*at == 0xc6) {
    immediate = 1;
  } else if (*at == 0xc7) {
    immediate = is_16_bit ? 2 : 4;
  } else if (!is_one_of(*at, {0x63, 0x86, 0x87, 0x88, 0x89, 0x8a, 0x8b})) {
    return 0;
  }
  return at + 1 - instruction + address_length(at + 1) + immediate;
}

bool skip_faulting_access(ucontext_t& context) {
  const size_t length = memory_access_length(faulting_instruction(context));
  context.uc_mcontext.gregs[REG_RIP] += static_cast<greg_t>(length);
  return length != 0;
}

}  // namespace hearth
