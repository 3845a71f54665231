#pragma once

#include <optional>

#include "model/class.h"
#include "model/known.h"

namespace hearth {

// Gives offsets to the instance fields, and to those that known.def injects, and sets the class's size and runs.
void lay_out_instance_fields(Class& cls, std::optional<Known> id);
// Likewise in the mirror, so java.lang.Class must be laid out. Then fills the class's KNOWN_FIELD rows.
void lay_out_static_fields(Class& cls, std::optional<Known> id);

}  // namespace hearth
