#pragma once

namespace hearth {

// Frees every retired body. Frames that are running one go on in the interpreter, which shares their layout.
// The world is stopped.
void sweep_code_cache();

}  // namespace hearth
