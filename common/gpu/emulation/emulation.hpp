#pragma once

// A GPU on the CPU, for tests. Blocks run one after another, and each of their threads is a fiber. A warp
// runs to the next barrier before the next warp starts, and a lane to its next exchange. So a missing barrier
// gives a wrong answer in one of the two orders. It cannot show how blocks signal each other.

#include <functional>
#include <set>
#include <span>
#include <string>

#include "common/base/index.hpp"

namespace roofbeam::gpu::emulation {

struct Settings {
  /// Lanes, warps and blocks run from the last to the first. ROOFBEAM_EMULATE_BACKWARD=1 sets it at the
  /// start.
  bool is_backward = false;
  /// Threads pass this barrier without waiting. It is named by its file and line.
  std::string ignored_barrier;
  std::set<std::string> barriers_met;
};
Settings& settings();

/// Ends the program, as a fault on a GPU ends all its work.
[[noreturn]] void fail(const char* why);

/// Runs `work`, during which the emulated GPU's memory can be reached. While a graph is recorded, it is kept
/// for later instead.
void queue(std::function<void()> work);

/// Runs `thread` for each thread of each block.
void run_blocks(Index blocks, int threads, Index shared_bytes, const std::function<void()>& thread);

/// Fails if any of these words points into the host's memory, which a real kernel could not read.
void refuse_host_pointers(std::span<const std::byte> argument);

// For the thread that is running.

struct ThreadPlace {
  int thread = 0;
  int threads = 0;
  int block = 0;
  int blocks = 0;
  void* shared = nullptr;
};
inline ThreadPlace running;

void meet_block(const char* file, int line);
/// Each lane gives a value, and gets that of another, or its own if there is no such lane.
std::uint64_t exchange(std::uint64_t value, int lane);

/// The target holds NaNs until the thread has waited for the copy. Without a source, it gets zeros.
void start_copy(void* to, const void* from, std::size_t bytes);
void end_group_of_copies();
void wait_for_copies(int groups_left);

}  // namespace roofbeam::gpu::emulation
