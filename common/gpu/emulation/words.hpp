#pragma once

// kernel.hpp for any compiler but nvcc.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <tuple>
#include <type_traits>

#include "common/gpu/emulation/emulation.hpp"
#include "common/gpu/stream.hpp"

/// Before a kernel's name: the threads of its blocks, and how many of those are to share a multiprocessor.
#define ROOFBEAM_KERNEL(threads, blocks) void
/// Before a kernel's parameter that its functions take by reference, so that it is not copied.
#define ROOFBEAM_IN_PLACE const
/// After the captures of a lambda that the host gives to a kernel.
#define ROOFBEAM_ON_GPU
/// Before a loop that must not be unrolled.
#define ROOFBEAM_ROLLED

namespace roofbeam::gpu {

/// Beyond so many, each thread of a plain loop takes several items. An emulated thread is dear.
inline constexpr Index most_loop_blocks = 3;

inline int thread_index() { return emulation::running.thread; }
inline int block_threads() { return emulation::running.threads; }
inline int block_index() { return emulation::running.block; }
inline int block_count() { return emulation::running.blocks; }

/// The block's, of the size that the launch gives.
template <class Value>
Value* shared_memory() {
  return static_cast<Value*>(emulation::running.shared);
}

/// All the block's threads wait for each other.
inline void sync_block(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  emulation::meet_block(file, line);
}
/// The same, where it only orders the block's work with that of others. No test can tell that it is needed.
inline void sync_for_other_blocks() { emulation::meet_block(nullptr, 0); }
/// Other blocks see what this one has written before they see what it writes next.
inline void fence() {}
/// For a counter that blocks raise which have started before this one.
inline void wait_until_at_least(const int* counter, int wanted) {
  if (*counter < wanted) emulation::fail("a block waits for one that has not started");
}

/// The value that another lane of the warp gives. Where there is no such lane, it is the own.
template <class Value>
Value from_lane(Value value, int lane) {
  static_assert(sizeof(Value) <= sizeof(std::uint64_t));
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(Value));
  bits = emulation::exchange(bits, lane);
  std::memcpy(&value, &bits, sizeof(Value));
  return value;
}
template <class Value>
Value from_lane_before(Value value, int distance = 1) {
  return from_lane(value, thread_index() % warp_lanes - distance);
}
template <class Value>
Value from_lane_after(Value value, int distance = 1) {
  return from_lane(value, thread_index() % warp_lanes + distance);
}

inline bool any_lane(bool holds) {
  for (int bit = 1; bit < warp_lanes; bit *= 2) holds |= from_lane(holds, thread_index() % warp_lanes ^ bit);
  return holds;
}
/// The warp's lanes wait for each other.
inline void sync_warp() { from_lane(0, 0); }

/// Of a normal number, to within a few units of rounding.
template <class Real>
Real inverse_root(Real x) {
  return 1 / std::sqrt(x);
}
/// They order positive numbers, and are compared without the floating-point units.
inline int leading_bits(float x) { return std::bit_cast<int>(x); }
inline int leading_bits(double x) { return static_cast<int>(std::bit_cast<std::int64_t>(x) >> 32); }

/// Adds the product of a tile and a matrix of 8 by 8 to the sums, on the tensor cores. Thread 4g + t gives
/// the matrix's rows t and t + 4, in its column g / 2 + 4 (g % 2).
inline void multiply_tiles(const TileValues& tile, Two<double> matrix, TileValues& sums) {
  static std::array<std::pair<TileValues, Two<double>>, warp_lanes> given;  // One warp runs at a time.
  const int lane = thread_index() % warp_lanes;
  given[lane] = {tile, matrix};
  from_lane(0, lane);
  for (int i = 0; i < 4; ++i) {
    for (int k = 0; k < 4; ++k) {
      const TileValues& of_row = given[lane / 4 * 4 + k].first;
      const Two<double>& of_column = given[4 * (lane % 4 * 2 + i / 2) + k].second;
      sums[i] += of_row[i % 2] * of_column.first + of_row[i % 2 + 2] * of_column.second;
    }
  }
  from_lane(0, lane);
}

inline void atomic_add(double* to, double amount) { *to += amount; }
/// Returns what was there.
inline int atomic_add(int* to, int amount) { return std::exchange(*to, *to + amount); }
/// Wraps around.
inline void atomic_add(std::int64_t* to, std::int64_t amount) {
  *to = static_cast<std::int64_t>(static_cast<std::uint64_t>(*to) + static_cast<std::uint64_t>(amount));
}
inline void atomic_max(std::int64_t* to, std::int64_t value) { *to = std::max(*to, value); }

inline std::int64_t bits_of(double value) { return std::bit_cast<std::int64_t>(value); }
inline double with_bits(std::int64_t bits) { return std::bit_cast<double>(bits); }
inline std::int64_t nearest_integer(double value) { return std::llrint(value); }
/// It is never fused into a later addition.
inline double rounded_product(double a, double b) {
  const volatile double product = a * b;
  return product;
}

template <class Value>
void require_aligned(const Value* values) {
  if (reinterpret_cast<std::uintptr_t>(values) % alignof(Value) != 0) emulation::fail("a misaligned address");
}

template <Stay How = Stay::usual, class Value>
Value load(const Value* from) {
  require_aligned(from);
  return *from;
}

template <Stay How = Stay::usual, class Value>
void store(Value* to, Value value) {
  require_aligned(to);
  *to = value;
}

/// From the GPU's memory to the block's, without waiting. What does not exist is copied as zeros.
template <class Value>
void start_copy(Value* to, const Value* from, bool exists) {
  if (exists) require_aligned(from);
  emulation::start_copy(to, exists ? from : nullptr, sizeof(Value));
}
inline void end_group_of_copies() { emulation::end_group_of_copies(); }
/// For all the thread's own, but for its latest so many groups.
template <int GroupsLeft>
void wait_for_copies() {
  emulation::wait_for_copies(GroupsLeft);
}

/// The same value. What follows from it is computed afresh, and so takes no registers meanwhile.
inline int opaque(int value) { return value; }

/// Padding may hold half of an old pointer. Only its start is known, since GCC before 12.4 puts the padding
/// that follows a long array too early.
template <class Value>
std::span<const std::byte> bytes_before_padding(const Value& value) {
  std::size_t count = 0;
#if __has_builtin(__builtin_clear_padding)
  Value marked = value;
  const auto marks = std::as_writable_bytes(std::span(&marked, 1));
  std::ranges::fill(marks, std::byte{1});
  __builtin_clear_padding(&marked);
  while (count < marks.size() && marks[count] != std::byte{0}) ++count;
#endif
  return std::as_bytes(std::span(&value, 1)).first(count);
}

/// Queues a kernel, and returns at once.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), LaunchShape shape, std::type_identity_t<Parameters>... arguments) {
  constexpr std::size_t most_argument_bytes = 4096;
  static_assert(sizeof(std::tuple<Parameters...>) <= most_argument_bytes);
  if (shape.blocks == 0) return;
  (emulation::refuse_host_pointers(bytes_before_padding(arguments)), ...);
  emulation::queue([=] {
    emulation::run_blocks(shape.blocks, shape.threads, shape.shared_bytes, [&] { kernel(arguments...); });
  });
}

}  // namespace roofbeam::gpu
