#include "common/system/memory.hpp"
#include "common/system/placement.hpp"
#include "common/system/shared_pages.hpp"
#include "tests/support/checks.hpp"

namespace roofbeam {
namespace {

TEST(Communicator, IsRefusedBeforeMpiHasStarted) {
  EXPECT_TRUE(refuses([] { const Communicator world(MPI_COMM_WORLD); }, "MPI_Init"));
}

TEST(Placement, FindsThreadsThatMustShareACore) {
  EXPECT_TRUE(must_share_cores({{0}, {0}}));
  EXPECT_TRUE(must_share_cores({{0, 1}, {0, 1}, {0, 1}}));
  EXPECT_TRUE(must_share_cores({{0, 1, 2, 3}, {0}, {0, 1}, {1}}));
  EXPECT_FALSE(must_share_cores({{0, 1}, {0, 1}}));
  EXPECT_FALSE(must_share_cores({{0, 1, 2}, {0, 1}, {0}}));
}

TEST(Memory, APeakLeavesOutThePagesOfPeers) {
  OwnPeak peak;
  EXPECT_EQ(peak.observe({.peak = 50, .now = 30, .shared = 10}), 50);  // A caller's own shared memory.
  peak.enter_window(100, 300);
  EXPECT_EQ(peak.observe({.peak = 160, .now = 120, .shared = 100}), 160);
  EXPECT_EQ(peak.observe({.peak = 420, .now = 420, .shared = 400}), 160);
  EXPECT_EQ(peak.observe({.peak = 500, .now = 420, .shared = 400}), 200);
  peak.leave_window(100);
  EXPECT_EQ(peak.observe({.peak = 500, .now = 20, .shared = 0}), 200);
  EXPECT_EQ(peak.observe({.peak = 500, .now = 450, .shared = 0}), 450);
}

TEST(Memory, HeedsTheLimitOfAnEnclosingControlGroup) {
  const TemporaryFolder root;
  EXPECT_EQ(node_memory_bytes(root.path), std::nullopt);
  root.write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    1000 kB\n");
  EXPECT_EQ(available_node_bytes(root.path), 1'024'000);
  EXPECT_EQ(node_memory_bytes(root.path), 9'216'000);

  root.write("proc/self/cgroup", "0::/job/step\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/job/memory.max", "500000\n");
  root.write("sys/fs/cgroup/job/memory.stat", "anon 100000\nfile 350000\n");
  EXPECT_EQ(available_node_bytes(root.path), 400'000);
  EXPECT_EQ(node_memory_bytes(root.path), 500'000);

  root.write("proc/self/cgroup", "5:cpu:/other\n4:memory:/old\n");
  root.write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "300000\n");
  EXPECT_EQ(available_node_bytes(root.path), 300'000);
  EXPECT_EQ(node_memory_bytes(root.path), 300'000);
}

}  // namespace
}  // namespace roofbeam
