#pragma once

#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// An AccessControlContext of the protection domains on the stack, down to the innermost privileged call. Null if that
// call is the system's own, has no context, and only system code lies above it.
Result<Ref> stack_access_control_context(Mutator& m);

}  // namespace hearth
