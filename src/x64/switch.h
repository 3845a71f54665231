#pragma once

#include <cstdint>
#include <span>

#include "x64/macro_assembler.h"

namespace hearth::x64 {

struct SwitchCase {
  int32_t key;
  Label target;
};

// Jumps by the int in `key`, through a binary search whose dense parts are tables. The keys ascend.
void emit_switch(MacroAssembler& a, const Reg64& key, std::span<const SwitchCase> cases, Label otherwise);

}  // namespace hearth::x64
