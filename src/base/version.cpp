#include "base/version.h"

namespace hearth {

const char* hearth_version() { return HEARTH_VERSION; }

}  // namespace hearth
