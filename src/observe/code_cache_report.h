#pragma once

// What the logs and -XX:+PrintCodeCache say about the code cache.

#include <string>

#include "base/events.h"

namespace hearth {

// HotSpot's lines, which scripts parse, and then what only Hearth has.
std::string code_cache_report();

// Each is a message for a log, without its prefix and newline.
std::string reservation_text();
std::string eviction_text(const Evicted& event);
std::string sweep_text(const Swept& event);

}  // namespace hearth
