#pragma once

#include <cstdint>
#include <span>

#include "model/class.h"
#include "thread/result.h"
#include "thread/thread.h"

namespace hearth {

// No check and no constructor: the class is instantiable, and is initialized or being initialized.
Result<Ref> allocate_instance(Mutator& m, Class& cls);
// These raise NegativeArraySizeException and OutOfMemoryError.
Result<Ref> allocate_array(Mutator& m, Class& array_class, int32_t length);
Result<Ref> allocate_multi_array(Mutator& m, Class& array_class, std::span<const int32_t> lengths);

// Object.<init> and clone call it for an instance of a class with Class::kFinalizable.
Result<void> register_finalizer(Mutator& m, Handle object);

// Raises IllegalArgumentException beyond 255 dimensions.
Result<Class*> array_class_of(Mutator& m, Class& component);

}  // namespace hearth
