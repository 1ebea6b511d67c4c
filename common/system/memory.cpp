#include "common/system/memory.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <fstream>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <sstream>

#include "common/base/text.hpp"
#include "common/system/shared_pages.hpp"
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

/// What a job may have in all, and what is left of that.
struct Allowance {
  Index limit = unlimited;
  Index room = unlimited;
};

/// Lowers it to that of a group and its ancestors. Cached files do not count as used: they make way.
void heed_group(Allowance& least, const fs::path& mount, fs::path group, const char* limit_file,
                std::string_view used_key) {
  for (;; group = group.parent_path()) {
    if (const auto limit = kernel_value(mount / group / limit_file)) {
      const Index used = kernel_value(mount / group / "memory.stat", used_key).value_or(0);
      least = {std::min(least.limit, *limit), std::min(least.room, *limit - used)};
    }
    if (group.empty()) return;
  }
}

Allowance allowance_on_node(const fs::path& root) {
  const auto of_node = [&](std::string_view key) {
    const auto kibibytes = kernel_value(root / "proc/meminfo", key);
    return kibibytes ? *kibibytes * kibibyte : unlimited;
  };
  Allowance least{of_node("MemTotal:"), of_node("MemAvailable:")};
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string line; std::getline(lines, line);) {
    const fs::path group = fs::path(line.substr(line.find(':', line.find(':') + 1) + 1)).relative_path();
    if (line.starts_with("0::")) {
      heed_group(least, root / "sys/fs/cgroup", group, "memory.max", "anon ");
    } else if (line.find(":memory:") != std::string::npos) {
      heed_group(least, root / "sys/fs/cgroup/memory", group, "memory.limit_in_bytes", "total_rss ");
    }
  }
  return least;
}

struct ProcessPages {
  static ProcessPages& only() {
    // Never destroyed, since a caller's static solver may outlive it.
    static auto* const pages = new ProcessPages;
    return *pages;
  }

  Index observe() {
    // getrusage would start from the peak of the process that launched this one.
    const auto bytes = [](const char* key) {
      return kernel_value("/proc/self/status", key).value_or(0) * kibibyte;
    };
    // A peer may free a window between two readings, so its pages are read first.
    const Index shared = bytes("RssShmem:");
    return peak.observe({bytes("VmHWM:"), bytes("VmRSS:"), shared});
  }

  std::mutex mutex;
  OwnPeak peak;
  std::map<const void*, Index> own_bytes;  ///< By window.
};

}  // namespace

Index OwnPeak::observe(const ResidentBytes& resident) {
  const Index of_peers = std::max<Index>(0, std::min(resident.shared, ever_shared_) - own_);
  most_of_peers_ = std::max(most_of_peers_, of_peers);
  peak_ = std::max({peak_, resident.peak - most_of_peers_, resident.now - of_peers});
  return peak_;
}

void count_window(const void* window, Index own_bytes, Index peers_bytes) {
  ProcessPages& pages = ProcessPages::only();
  const std::scoped_lock lock(pages.mutex);
  pages.observe();
  pages.own_bytes[window] = own_bytes;
  pages.peak.enter_window(own_bytes, peers_bytes);
}

void count_window_left(const void* window) {
  ProcessPages& pages = ProcessPages::only();
  const std::scoped_lock lock(pages.mutex);
  pages.observe();
  pages.peak.leave_window(pages.own_bytes[window]);
  pages.own_bytes.erase(window);
}

Index peak_resident_bytes() {
  if (is_simulated()) return peak_counted_bytes();
  ProcessPages& pages = ProcessPages::only();
  const std::scoped_lock lock(pages.mutex);
  return pages.observe();
}

Index available_node_bytes(const fs::path& root) { return allowance_on_node(root).room; }

std::optional<Index> node_memory_bytes(const fs::path& root) {
  const Index limit = allowance_on_node(root).limit;
  return limit == unlimited ? std::nullopt : std::optional(limit);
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
