#pragma once

#include <unistd.h>

namespace hearth {

// One round of waiting for another thread that is about to do something: a spin at first, and then short sleeps.
// Never sched_yield, which on a busy machine gives away a whole time slice each time.
inline void back_off(int round) {
  constexpr int kSpins = 400;
  constexpr int kSleepMicros = 20;
  if (round < kSpins) {
    __builtin_ia32_pause();
  } else {
    usleep(kSleepMicros);
  }
}

}  // namespace hearth
