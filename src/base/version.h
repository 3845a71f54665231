#pragma once

namespace hearth {

// Hearth's own release, such as "0.1.0".
const char* hearth_version();

}  // namespace hearth
