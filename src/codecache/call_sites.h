#pragma once

#include <cstdint>

#include "thread/physical_frame.h"

namespace hearth {

// The call or trap in a body that has this return address. Recent answers are remembered, because stack traces and
// collections walk the same frames again and again.
CompiledSite compiled_site(const uint8_t* return_address);
// When bodies are freed or moved, in a stopped world.
void forget_compiled_sites();

}  // namespace hearth
