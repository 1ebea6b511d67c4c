#include "common/system/memory.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <fstream>
#include <limits>
#include <optional>
#include <sstream>

#include "common/base/text.hpp"
#include "common/system/simulation.hpp"

namespace roofbeam {
namespace {

namespace fs = std::filesystem;
constexpr Index unlimited = std::numeric_limits<Index>::max();
constexpr Index kibibyte = 1024;

/// The number after `key` at the start of a line of a kernel status file.
std::optional<Index> kernel_value(const fs::path& file, std::string_view key = "") {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    Index value = 0;
    if (line.starts_with(key) && std::istringstream(line.substr(key.size())) >> value) return value;
  }
  return std::nullopt;
}

/// The least room in a group and its ancestors. Cached files do not count as used: they make way.
Index room_in_group(const fs::path& mount, fs::path group, const char* limit_file,
                    std::string_view used_key) {
  Index room = unlimited;
  for (;; group = group.parent_path()) {
    if (const auto limit = kernel_value(mount / group / limit_file)) {
      room = std::min(room, *limit - kernel_value(mount / group / "memory.stat", used_key).value_or(0));
    }
    if (group.empty()) return room;
  }
}

Index room_in_control_groups(const fs::path& root) {
  Index room = unlimited;
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string line; std::getline(lines, line);) {
    const fs::path group = fs::path(line.substr(line.find(':', line.find(':') + 1) + 1)).relative_path();
    if (line.starts_with("0::")) {
      room = std::min(room, room_in_group(root / "sys/fs/cgroup", group, "memory.max", "anon "));
    } else if (line.find(":memory:") != std::string::npos) {
      room = std::min(
          room, room_in_group(root / "sys/fs/cgroup/memory", group, "memory.limit_in_bytes", "total_rss "));
    }
  }
  return room;
}

}  // namespace

Index peak_resident_bytes() {
  if (is_simulated()) return peak_counted_bytes();
  // getrusage would start from the peak of the process that launched this one.
  return kernel_value("/proc/self/status", "VmHWM:").value_or(0) * kibibyte;
}

Index available_node_bytes(const fs::path& root) {
  const auto free = kernel_value(root / "proc/meminfo", "MemAvailable:");
  return std::min(free ? *free * kibibyte : unlimited, room_in_control_groups(root));
}

void require_memory(const Communicator& world, Index bytes) {
  // Simulated nodes are all in this one.
  const Index on_node = is_simulated() ? world.reduced(bytes, Reduction::sum)
                                       : world.split_by_node().reduced(bytes, Reduction::sum);
  world.agree([&] {
    if (const Index available = available_node_bytes(); on_node > available) {
      throw InputError(
          fmt::format("the problem does not fit in memory: it needs {} on a node that has {} available",
                      format_bytes(on_node), format_bytes(available)));
    }
    for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
      rlimit limit{};
      if (getrlimit(resource, &limit) == 0 && std::cmp_greater(bytes, limit.rlim_cur)) {
        throw InputError(
            fmt::format("the problem does not fit in memory: a rank needs {}, and ulimit allows {}",
                        format_bytes(bytes), format_bytes(static_cast<Index>(limit.rlim_cur))));
      }
    }
  });
}

}  // namespace roofbeam
