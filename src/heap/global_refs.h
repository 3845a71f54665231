#pragma once

#include "model/object.h"

namespace hearth {

// Roots outside any thread or loader, each given its value once. The caller is running. These never collect.
Ref* new_global_root(Ref object);
void delete_global_root(Ref* root);
// The collector sets a weak root to null once its object is gone for good, as for a phantom reference.
Ref* new_weak_root(Ref object);
void delete_weak_root(Ref* root);

}  // namespace hearth
