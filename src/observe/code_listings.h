// What jcmd lists of the code cache and the compile queue. The caller is running.
#pragma once

#include <cstddef>
#include <string>

namespace hearth {

// A line for each body, in HotSpot's layout: id, level, state, method and addresses.
std::string body_listing();
std::string queue_listing();
// Totals by level, and a letter for every so many bytes; or for more, if that would be too long to read.
std::string code_space_map(size_t granularity);

}  // namespace hearth
