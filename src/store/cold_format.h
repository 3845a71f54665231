#pragma once

// How a cold body is stored. The template compiler sees nothing changeable but the method's linked pool entries, so a
// body is kept with what it relied on of each, and names every address by the entry that gave it.

#include <optional>

#include "codecache/body.h"
#include "store/bytes.h"

namespace hearth::store {

// Just after it was compiled. Nothing if it names something that has no name in the store.
std::optional<Writer> encode_cold_body(const CompiledMethod& compiled);
// Nothing unless each entry is linked by now, and alike.
std::optional<CompiledMethod> decode_cold_body(Bytes body, Method& method);

}  // namespace hearth::store
