#pragma once

#include "optimizer/code_store.h"

namespace hearth::store {

CodeStore& stored_code();

}  // namespace hearth::store
