#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "base/events.h"
#include "base/os.h"

namespace hearth::opt {

// Times the steps of one compilation, each from the end of the one before.
class PhaseClock {
 public:
  explicit PhaseClock(uint32_t compile_id)
      : compile_id_(compile_id), start_nanos_(event_enabled<PhaseEnded>() ? monotonic_nanos() : 0) {}

  void end(std::string_view phase) {
    if (start_nanos_ == 0) return;
    const int64_t now = monotonic_nanos();
    emit(PhaseEnded{compile_id_, phase, now - std::exchange(start_nanos_, now)});
  }

 private:
  uint32_t compile_id_;
  int64_t start_nanos_;
};

}  // namespace hearth::opt
