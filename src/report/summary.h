#pragma once

#include <string>

#include "report/history.h"

namespace hearth::report {

// The report for a terminal.
std::string summary_of(const History& history);

}  // namespace hearth::report
