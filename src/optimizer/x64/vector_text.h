#pragma once

// A VectorProgram as one word of the IL's text: records that end in ';', each a name and its fields, between colons.

#include <string>
#include <string_view>

#include "base/arena.h"
#include "optimizer/x64/vector_program.h"

namespace hearth::opt {

std::string to_text(const VectorProgram& program);
// Null if the text is malformed.
const VectorProgram* parse_vector_program(std::string_view text, Arena& arena);

}  // namespace hearth::opt
