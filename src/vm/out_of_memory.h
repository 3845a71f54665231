#pragma once

#include <string_view>

#include "thread/thread.h"

namespace hearth {

// What the flags ask for when the heap or the room for metadata first runs out: a dump, a command, a crash or an exit.
void respond_to_out_of_memory(Mutator& m, std::string_view what);

}  // namespace hearth
