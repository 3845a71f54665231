// Building the arrays and objects that the VM hands to Java.
#pragma once

#include <span>

#include "base/function_ref.h"
#include "model/known.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

Result<Ref> new_object_array(Mutator& m, Known element, size_t length);
// Element i is `make(i)`, which may collect.
Result<Ref> new_object_array(Mutator& m, Known element, size_t length, FunctionRef<Result<Ref>(size_t)> make);
Result<Ref> new_object_array(Mutator& m, Known element, const RootedVector& elements);
// The bytes are not in the Java heap.
Result<Ref> new_byte_array(Mutator& m, std::span<const uint8_t> bytes);
// Null for an absent text, which has a null data().
Result<Ref> intern_or_null(Mutator& m, std::string_view text);

// Sets a field to what a call returned, reading the handle only after that call.
Result<void> assign(Handle object, KnownField<Ref> member, Result<Ref> value);

}  // namespace hearth
