#include "base/cgroup.h"

#include "base/scratch_directory.h"

namespace hearth {

TEST(Cgroup, Version2TakesTheTightestAncestor) {
  ScratchDirectory root;
  root.write("proc/self/cgroup", "0::/a/b\n");
  root.write("sys/fs/cgroup/a/memory.max", "1000\n");
  root.write("sys/fs/cgroup/a/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/a/b/memory.max", "max\n");
  root.write("sys/fs/cgroup/a/b/cpu.max", "150000 100000\n");
  EXPECT_EQ(read_container_limits(root.path()).memory, 1000U);
  EXPECT_EQ(read_container_limits(root.path()).processors, 1.5);
}

TEST(Cgroup, Version1FindsTheContainersGroupAtTheMountPoint) {
  ScratchDirectory root;
  root.write("proc/self/cgroup", "4:memory:/docker/f00\n3:cpu,cpuacct:/docker/f00\n2:cpuset:/\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(read_container_limits(root.path()).memory, 2000U);
  EXPECT_EQ(read_container_limits(root.path()).processors, 0.5);
}

TEST(Cgroup, NoFilesMeanNoLimits) {
  ScratchDirectory root;
  EXPECT_EQ(read_container_limits(root.path()).memory, UINT64_MAX);
  EXPECT_EQ(read_container_limits(root.path()).processors, 0);
}

}  // namespace hearth
