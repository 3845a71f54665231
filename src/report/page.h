#pragma once

#include <string>
#include <string_view>

#include "report/history.h"

namespace hearth::report {

// The report as one HTML page that loads nothing else. page.js draws it from the data that this embeds.
std::string page_of(const History& history, std::string_view title);

}  // namespace hearth::report
