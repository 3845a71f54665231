#pragma once

// jdk.jfr's messages, which go to the outputs of -Xlog. A tag set is the id of a jdk.jfr.internal.LogTag.

#include <cstdint>

#include "thread/thread.h"

namespace hearth::jfr {

// Keeps the LogTag's level up to date from now on.
void subscribe_log_level(Mutator& m, Ref tag, int32_t tag_set);
void log_message(Mutator& m, int32_t tag_set, int32_t level, Ref message);
void log_event(Mutator& m, int32_t level, Handle lines, bool is_system);

}  // namespace hearth::jfr
