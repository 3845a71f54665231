#pragma once

#include <string>

#include "heap/walkable_heap.h"

namespace hearth {

// Counts each class's objects, in the layout of jmap -histo.
std::string class_histogram(Mutator& m, Objects objects);

}  // namespace hearth
