#include "observe/compile_times.h"

#include <fmt/core.h>

#include "base/bits.h"

namespace hearth {

void CompileTimes::on(const Compiled& event) {
  Totals& totals = event.is_jni ? native_wrappers_ : levels_[raw(event.level)];
  totals.methods += 1;
  totals.bytecode_bytes += event.total_bytecode_size;
  totals.code_bytes += static_cast<int64_t>(event.code_end - event.code_start);
  totals.cpu_nanos += event.cpu_nanos;
}

std::string CompileTimes::report() const {
  std::string text = fmt::format("\nCompiler times\n{:<10} {:>9} {:>15} {:>12} {:>12} {:>17}\n", "level", "methods",
                                 "bytecode bytes", "code bytes", "CPU seconds", "bytecode bytes/s");
  auto add_row = [&](std::string_view name, const Totals& totals) {
    if (totals.methods == 0) return;
    double seconds = static_cast<double>(totals.cpu_nanos) / 1e9;
    double rate = seconds > 0 ? static_cast<double>(totals.bytecode_bytes) / seconds : 0;
    text += fmt::format("{:<10} {:>9} {:>15} {:>12} {:>12.6f} {:>17.0f}\n", name, totals.methods.load(),
                        totals.bytecode_bytes.load(), totals.code_bytes.load(), seconds, rate);
  };
  for (int level = 0; level < kOptLevelCount; ++level) add_row(name_of(static_cast<OptLevel>(level)), levels_[level]);
  add_row("JNI", native_wrappers_);
  return text;
}

}  // namespace hearth
