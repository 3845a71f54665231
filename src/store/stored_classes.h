#pragma once

#include "runtime/class_store.h"

namespace hearth::store {

// It gives classes their digests even where it is not to keep them.
ClassStore& stored_classes(bool keeps_classes);

}  // namespace hearth::store
