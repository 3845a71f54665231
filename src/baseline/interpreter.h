#pragma once

#include <cstdint>

#include "model/method.h"

namespace hearth {

// Generates the interpreter into fixed code. With `counts` it runs down Method::counter.
void generate_interpreter(bool counts);

// Where a call of this method, which has bytecode, enters the interpreter.
const uint8_t* interpreter_entry(const Method& method);

}  // namespace hearth
