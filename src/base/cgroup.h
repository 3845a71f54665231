#pragma once

#include <cstdint>
#include <string>

namespace hearth {

struct ContainerLimits {
  uint64_t memory = UINT64_MAX;
  double processors = 0;  // 0 if there is no quota.
};

// The tightest limits of this process's cgroup and its ancestors, version 1 or 2, mounted at /sys/fs/cgroup.
// `root` goes before every path, so that a test can stand in for the kernel.
ContainerLimits read_container_limits(const std::string& root);

}  // namespace hearth
