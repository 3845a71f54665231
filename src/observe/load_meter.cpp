#include "observe/load_meter.h"

#include <sys/sysinfo.h>

#include <algorithm>

#include "base/files.h"
#include "base/os.h"
#include "base/text.h"

namespace hearth {

Load LoadMeter::read() {
  constexpr int64_t kPeriodNanos = 100'000'000;
  int64_t now = uptime_nanos();
  if (sampled_at_ != 0 && now - sampled_at_ < kPeriodNanos) return load_;

  int64_t process_nanos = process_cpu_nanos();
  load_.process = static_cast<int>(100 * (process_nanos - process_nanos_) / (now - sampled_at_));
  process_nanos_ = process_nanos;
  sampled_at_ = now;

  // "cpu user nice system idle iowait irq softirq steal", then guest times that are part of those.
  std::string statistics = read_file("/proc/stat").value_or("");
  std::vector<std::string_view> fields = split(cut(statistics, '\n').first, ' ');
  int64_t busy = 0;
  int64_t all = 0;
  for (size_t i = 1; i < std::min<size_t>(fields.size(), 9); ++i) {
    int64_t ticks = parse_scaled_integer(fields[i]).value_or(0);
    all += ticks;
    if (i != 4 && i != 5) busy += ticks;
  }
  if (all > all_ticks_ && busy >= busy_ticks_) {
    int processors = get_nprocs();
    load_.machine = static_cast<int>(100 * (busy - busy_ticks_) * processors / (all - all_ticks_));
    load_.machine_average = load_.machine / processors;
    busy_ticks_ = busy;
    all_ticks_ = all;
  }
  return load_;
}

}  // namespace hearth
