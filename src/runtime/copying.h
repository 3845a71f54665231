#pragma once

#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// System.arraycopy. It collects only when it raises.
Result<void> copy_array(Mutator& m, Ref source, int32_t source_index, Ref target, int32_t target_index, int32_t length);

// The same, but says whether it succeeded instead of raising. After a failure, trying again does no further harm.
bool try_copy_array(Ref source, int32_t source_index, Ref target, int32_t target_index, int32_t length);

// Object.clone.
Result<Ref> clone_object(Mutator& m, Handle original);

}  // namespace hearth
