#pragma once

#include <cstdint>

namespace hearth {

// Processor use in percent of one processor.
struct Load {
  int machine = 0;  // Summed over its processors.
  int machine_average = 0;
  int process = 0;
};

// Measures the load over the latest stretch of at least a tenth of a second, since the kernel counts in hundredths.
// The first reading covers the machine's and the process's whole lives.
class LoadMeter {
 public:
  Load read();

 private:
  Load load_;
  int64_t sampled_at_ = 0;
  int64_t process_nanos_ = 0;
  int64_t busy_ticks_ = 0;
  int64_t all_ticks_ = 0;
};

}  // namespace hearth
