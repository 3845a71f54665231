#pragma once

// Method selection for the compiler: nothing here loads, raises or collects.

#include "model/class.h"

namespace hearth {

// What an instance of exactly `receiver` runs for `resolved`; null if that is an error or has not been worked out.
Method* selected_so_far(const Class& receiver, Method& resolved);
// What every instance of `context` loaded so far runs for `resolved`, which dispatches through the vtable; null if
// they differ or are too many to look at.
Method* unique_target(Class& context, Method& resolved);

}  // namespace hearth
