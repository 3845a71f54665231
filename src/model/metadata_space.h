#pragma once

#include <cstddef>

#include "base/arena.h"

namespace hearth {

inline constexpr size_t kMetadataSpaceSize = kGiB;

// The one reservation below 2 GB that every loader's arena draws on. Running out of it is fatal, so class definition
// stops well short of its end.
ChunkSource& metadata_space();
// Any such address can be read.
bool in_metadata_space(const void* address);

}  // namespace hearth
