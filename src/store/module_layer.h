#pragma once

// The boot layer and the three built-in loaders as System.initPhase2 leaves them, which no code of the application has
// touched. The library has hooks by which it adopts such objects; initPhase2 then has almost nothing left to do.

#include "thread/result.h"
#include "thread/thread.h"

namespace hearth::store {

// Before initPhase2. False if there is no stored layer for this process's module options.
Result<bool> restore_module_layer(Mutator& m);
// When the library has adopted a restored layer: does what --add-opens and its kin ask for.
Result<void> adjust_module_layer(Mutator& m);
// After an initPhase2 that has made the layer itself.
Result<void> keep_module_layer(Mutator& m);

}  // namespace hearth::store
