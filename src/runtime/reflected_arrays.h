// The natives of java.lang.reflect.Array, with their checks. Any argument may be null.
#pragma once

#include "classfile/descriptor.h"
#include "model/slot.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

Result<int32_t> reflected_array_length(Mutator& m, Ref array);
Result<Ref> get_boxed_element(Mutator& m, Ref array, int32_t index);
Result<void> set_boxed_element(Mutator& m, Ref array, int32_t index, Ref value);
// These widen from the element's type to `type`, and the other way round.
Result<Slot> get_primitive_element(Mutator& m, Ref array, int32_t index, BasicType type);
Result<void> set_primitive_element(Mutator& m, Ref array, int32_t index, BasicType type, Slot value);

Result<Ref> new_reflected_array(Mutator& m, Ref component_mirror, int32_t length);
Result<Ref> new_reflected_multi_array(Mutator& m, Ref element_mirror, Ref lengths);

}  // namespace hearth
