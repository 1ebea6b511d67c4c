// The emulated GPU's threads.

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "common/base/device.hpp"
#include "common/gpu/emulation/emulation.hpp"
#include "common/gpu/types.hpp"

namespace roofbeam::gpu::emulation {
namespace {

namespace context = boost::context;

constexpr int most_threads_of_a_block = 1024;
constexpr int all_bits_set = 0xff;  // A NaN in either precision.

enum class Halt : std::uint8_t { at_exchange, at_barrier, at_end };

struct PendingCopy {
  void* to;
  const void* from;
  std::size_t bytes;
  int group;
};

/// It runs one thread of every block, and is never ended.
struct Fiber {
  context::fiber itself;
  context::fiber scheduler;
  Halt halt = Halt::at_end;
  bool has_ended = false;
  Index exchanges = 0;
  /// By turns, since a lane goes on to its next exchange before the others have read this one.
  std::array<std::uint64_t, 2> given{};
  int groups = 0;
  std::vector<PendingCopy> copies;

  void stop(Halt where) {
    halt = where;
    scheduler = std::move(scheduler).resume();
  }
};

const std::function<void()>* thread_body = nullptr;

Fiber& fiber_of(int thread) {
  static auto* const all = new Fiber[most_threads_of_a_block];
  return all[thread];
}

Index in_turn(Index turn, Index count) { return settings().is_backward ? count - 1 - turn : turn; }

Halt resume(int thread) {
  constexpr std::size_t stack_bytes = 256 << 10;
  Fiber& fiber = fiber_of(thread);
  if (!fiber.itself) {
    fiber.itself = context::fiber(std::allocator_arg, context::protected_fixedsize_stack(stack_bytes),
                                  [&fiber](context::fiber&& scheduler) -> context::fiber {
                                    for (fiber.scheduler = std::move(scheduler);; fiber.stop(Halt::at_end))
                                      (*thread_body)();
                                  });
  }
  running.thread = thread;
  fiber.itself = std::move(fiber.itself).resume();
  fiber.has_ended = fiber.halt == Halt::at_end;
  return fiber.halt;
}

/// To the next barrier. Returns whether any lane has more to do.
bool run_warp(int first, int lanes) {
  while (true) {
    std::array<int, 3> halted{};
    for (int turn = 0; turn < lanes; ++turn) {
      const int thread = first + to_int(in_turn(turn, lanes));
      if (!fiber_of(thread).has_ended) ++halted[static_cast<int>(resume(thread))];
    }
    const auto [at_exchange, at_barrier, at_end] = halted;
    if (at_exchange == 0) return at_barrier > 0;
    if (at_exchange != warp_lanes) fail("only part of a warp has come to an exchange");
  }
}

void run_block(int threads) {
  for (int thread = 0; thread < threads; ++thread) {
    Fiber& fiber = fiber_of(thread);
    fiber.has_ended = false;
    fiber.exchanges = 0;
    fiber.copies.clear();
  }
  const Index warps = ceil_div(threads, warp_lanes);
  for (bool goes_on = true; goes_on;) {
    goes_on = false;
    for (Index turn = 0; turn < warps; ++turn) {
      const int first = warp_lanes * to_int(in_turn(turn, warps));
      goes_on |= run_warp(first, std::min(warp_lanes, threads - first));
    }
  }
}

}  // namespace

Settings& settings() {
  static auto* const only = [] {
    const char* const backward = std::getenv("ROOFBEAM_EMULATE_BACKWARD");
    return new Settings{.is_backward = backward != nullptr && std::string_view(backward) == "1"};
  }();
  return *only;
}

void fail(const char* why) {
  std::fprintf(stderr, "roofbeam: the emulated GPU has failed: %s\n", why);
  std::abort();
}

void run_blocks(Index blocks, int threads, Index shared_bytes, const std::function<void()>& thread) {
  if (blocks < 0 || blocks > INT32_MAX || threads < 1 || threads > most_threads_of_a_block ||
      shared_bytes > GpuTraits().shared_bytes_of_a_block)
    fail("a launch is beyond a GPU's limits");
  std::vector<std::byte> shared(shared_bytes);
  thread_body = &thread;
  for (Index turn = 0; turn < blocks; ++turn) {
    std::ranges::fill(shared, std::byte{all_bits_set});
    running = {0, threads, to_int(in_turn(turn, blocks)), to_int(blocks), shared.data()};
    run_block(threads);
  }
}

void meet_block(const char* file, int line) {
  Settings& chosen = settings();
  if (file != nullptr && (running.thread == 0 || !chosen.ignored_barrier.empty())) {
    const std::string name = file + (':' + std::to_string(line));
    if (name == chosen.ignored_barrier) return;
    chosen.barriers_met.insert(name);
  }
  fiber_of(running.thread).stop(Halt::at_barrier);
}

std::uint64_t exchange(std::uint64_t value, int lane) {
  const int thread = running.thread;
  Fiber& fiber = fiber_of(thread);
  const Index turn = fiber.exchanges++ % 2;
  fiber.given[turn] = value;
  fiber.stop(Halt::at_exchange);
  return lane < 0 || lane >= warp_lanes ? value : fiber_of(thread - thread % warp_lanes + lane).given[turn];
}

void start_copy(void* to, const void* from, std::size_t bytes) {
  Fiber& fiber = fiber_of(running.thread);
  std::memset(to, all_bits_set, bytes);
  fiber.copies.push_back({to, from, bytes, fiber.groups});
}

void end_group_of_copies() { ++fiber_of(running.thread).groups; }

void wait_for_copies(int groups_left) {
  Fiber& fiber = fiber_of(running.thread);
  std::erase_if(fiber.copies, [&](const PendingCopy& copy) {
    if (fiber.groups - copy.group <= groups_left) return false;
    copy.from != nullptr ? std::memcpy(copy.to, copy.from, copy.bytes) : std::memset(copy.to, 0, copy.bytes);
    return true;
  });
}

}  // namespace roofbeam::gpu::emulation
