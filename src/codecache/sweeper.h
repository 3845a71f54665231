#pragma once

namespace hearth {

// Frees every retired body. A frame that is running cold code goes on in the interpreter, which shares its layout;
// an optimized one is redirected, and deoptimizes when control returns to it.
// The world is stopped.
void sweep_code_cache();

}  // namespace hearth
