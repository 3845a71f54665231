#pragma once

#include "observe/jfr/record.h"
#include "thread/thread.h"

namespace hearth::jfr {

// Writes the events of a periodic type, which jdk.jfr says is due.
void record_periodic(Mutator& m, Type type, const Occasion& occasion);

}  // namespace hearth::jfr
