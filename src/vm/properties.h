#pragma once

#include <span>
#include <string>

#include "base/options.h"

namespace hearth {

// The JDK home that this library belongs to; empty if there is none.
const std::string& java_home();

// The VM's own properties, then the user's; each name once. The text is in the locale's encoding.
std::span<const Options::Property> system_properties();

}  // namespace hearth
