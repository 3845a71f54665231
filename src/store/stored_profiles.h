#pragma once

#include "model/method.h"

namespace hearth::store {

// If it has seen more kinds of thing than the stored one.
void keep_profile(const Method& method);
// Adds the stored counts to the live ones, but for those of classes that are not loaded.
void restore_profile(Method& method);

}  // namespace hearth::store
