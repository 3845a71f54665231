#include "base/os.h"

#include <sched.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "base/cgroup.h"
#include "base/options.h"

namespace hearth {
namespace {

int64_t read_clock(clockid_t clock) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return -1;
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

const int64_t load_time = monotonic_nanos();

const ContainerLimits& container_limits() {
  static const ContainerLimits limits = options().use_container_support ? read_container_limits("") : ContainerLimits();
  return limits;
}

struct sysinfo system_memory() {
  struct sysinfo info{};
  sysinfo(&info);
  return info;
}

}  // namespace

int64_t monotonic_nanos() { return read_clock(CLOCK_MONOTONIC); }
int64_t wall_clock_nanos() { return read_clock(CLOCK_REALTIME); }
int64_t uptime_nanos() { return monotonic_nanos() - load_time; }
int64_t process_cpu_nanos() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }
int64_t thread_cpu_nanos() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

int64_t thread_cpu_nanos(pthread_t thread) {
  clockid_t clock = 0;
  return pthread_getcpuclockid(thread, &clock) == 0 ? read_clock(clock) : -1;
}

int64_t thread_user_cpu_nanos(pthread_t thread) {
  // The low two bits of a CPU clock's id say what it counts (CPUCLOCK_VIRT in the kernel's posix-timers.h).
  constexpr clockid_t kUserTime = 1;
  clockid_t clock = 0;
  return pthread_getcpuclockid(thread, &clock) == 0 ? read_clock((clock & ~3) | kUserTime) : -1;
}

int available_processors() {
  if (options().active_processor_count > 0) return options().active_processor_count;
  cpu_set_t masks[8];  // 8192 processors, the most that the kernel can be built for.
  int count = sched_getaffinity(0, sizeof masks, masks) == 0 ? CPU_COUNT_S(sizeof masks, masks) : get_nprocs();
  double quota = processor_quota();
  return quota > 0 && quota < count ? static_cast<int>(std::ceil(quota)) : count;
}

double processor_quota() { return container_limits().processors; }

uint64_t physical_memory() {
  struct sysinfo info = system_memory();
  return std::min<uint64_t>(info.totalram * info.mem_unit, container_limits().memory);
}

uint64_t free_physical_memory() {
  struct sysinfo info = system_memory();
  return std::min<uint64_t>(info.freeram * info.mem_unit, container_limits().memory);
}

}  // namespace hearth
