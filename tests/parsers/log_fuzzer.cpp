// A verbose log, as jit-report reads and shows it.
#include "base/check.h"
#include "base/text.h"
#include "parsers/fuzzer.h"
#include "report/page.h"
#include "report/summary.h"

namespace hearth {

void check_input(std::string_view input) {
  report::History history;
  history.add(split(input, '\n'));
  if (history.lines == 0) return;
  HEARTH_CHECK(report::summary_of(history).find('\x1b') == std::string::npos);
  HEARTH_CHECK(report::page_of(history, "log").find("<x-injected") == std::string::npos);
}

}  // namespace hearth
