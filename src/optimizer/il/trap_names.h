#pragma once

#include <string_view>

#include "base/bits.h"
#include "model/trap.h"

namespace hearth::opt {

inline constexpr char kTrapNames[][24] = {
#define TRAP(name, text) #name,
    HEARTH_TRAPS(TRAP)
#undef TRAP
};

}  // namespace hearth::opt

namespace hearth {

constexpr std::string_view name_of(Trap trap) { return opt::kTrapNames[raw(trap)]; }

}  // namespace hearth
