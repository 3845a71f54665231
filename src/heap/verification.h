#pragma once

namespace hearth {

// Ends the process if a field of an old object or a mirror refers to something that is not an object, or to a young
// object from a clean card, which is what a missing barrier leaves behind. The world is stopped.
void verify_heap();

}  // namespace hearth
