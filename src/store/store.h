#pragma once

// What makes a start warm: the boot snapshot that the build made, and the store that runs fill as a side effect. Both
// are segments of keyed entries. A key covers all that its entry was derived from, or the entry lists what it must
// check; so whatever is missing, stale or damaged is only not found, and the VM does the work as it would have.

#include <string>
#include <vector>

namespace hearth::store {

// Before any class is loaded.
void start(const std::string& java_home);
// At exit.
void stop();
// What is in use, one setting a line.
const std::vector<std::string>& settings();

}  // namespace hearth::store
