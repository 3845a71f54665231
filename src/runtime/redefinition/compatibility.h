#pragma once

#include "runtime/redefinition.h"

namespace hearth {

// Why the class cannot take on this version, whose methods are indexed: only code, constants and attributes may change.
Refusal find_incompatibility(const Class& cls, const ClassVersion& version);

}  // namespace hearth
