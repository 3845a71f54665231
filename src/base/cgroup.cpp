#include "base/cgroup.h"

#include <algorithm>
#include <charconv>

#include "base/files.h"
#include "base/text.h"

namespace hearth {
namespace {

// "No limit" is spelt "max" or -1, and reads as 0 here, like a missing file.
uint64_t limit_in(std::string_view text) {
  uint64_t value = 0;
  std::from_chars(text.begin(), text.end(), value);
  return value;
}

std::string contents(const std::string& path) { return read_file(path).value_or(""); }

void tighten_memory(ContainerLimits& limits, std::string_view text) {
  if (uint64_t bytes = limit_in(text); bytes != 0) limits.memory = std::min(limits.memory, bytes);
}

void tighten_processors(ContainerLimits& limits, std::string_view quota, std::string_view period) {
  if (limit_in(quota) == 0 || limit_in(period) == 0) return;
  double processors = static_cast<double>(limit_in(quota)) / static_cast<double>(limit_in(period));
  if (limits.processors == 0 || processors < limits.processors) limits.processors = processors;
}

// Visits the group's directory and each one above it. A container often sees its own group at the mount point while
// the path is the host's; those directories do not exist, and the walk ends at the right one.
template <class Visit>
void for_group_and_ancestors(const std::string& mount, std::string_view path, Visit visit) {
  if (path == "/") path = "";
  for (;; path = path.substr(0, path.rfind('/'))) {
    visit(mount + std::string(path));
    if (!path.starts_with('/')) return;
  }
}

}  // namespace

ContainerLimits read_container_limits(const std::string& root) {
  ContainerLimits limits;
  const std::string mounts = root + "/sys/fs/cgroup";
  const std::string groups = contents(root + "/proc/self/cgroup");
  for (std::string_view line : split(groups, '\n')) {  // id:controller,controller:path
    auto [list, path] = cut(cut(line, ':').second, ':');
    if (list.empty()) {
      for_group_and_ancestors(mounts, path, [&](const std::string& group) {
        tighten_memory(limits, contents(group + "/memory.max"));
        std::string cpu = contents(group + "/cpu.max");
        tighten_processors(limits, cut(cpu, ' ').first, cut(cpu, ' ').second);
      });
    }
    for (std::string_view controller : split(list, ',')) {
      if (controller == "memory") {
        for_group_and_ancestors(mounts + "/memory", path, [&](const std::string& group) {
          tighten_memory(limits, contents(group + "/memory.limit_in_bytes"));
        });
      } else if (controller == "cpu") {
        for_group_and_ancestors(mounts + "/" + std::string(list), path, [&](const std::string& group) {
          std::string quota = contents(group + "/cpu.cfs_quota_us");
          if (limit_in(quota) != 0) tighten_processors(limits, quota, contents(group + "/cpu.cfs_period_us"));
        });
      }
    }
  }
  return limits;
}

}  // namespace hearth
