#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "base/events.h"

namespace hearth {

// -XX:+CITime: what each level compiled, and at what cost.
class CompileTimes final : public Sink<Compiled> {
 public:
  void on(const Compiled& event) override;
  std::string report() const;

 private:
  struct Totals {
    std::atomic<int64_t> methods;
    std::atomic<int64_t> bytecode_bytes;
    std::atomic<int64_t> code_bytes;
    std::atomic<int64_t> cpu_nanos;
  };

  Totals levels_[kOptLevelCount];
  Totals native_wrappers_;  // Apart, since they have no bytecode to count their time against.
};

}  // namespace hearth
