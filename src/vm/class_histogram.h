#pragma once

#include <string>

#include "thread/thread.h"

namespace hearth {

// Collects, and then counts each class's objects, in the layout of jmap -histo.
std::string class_histogram(Mutator& m);

}  // namespace hearth
