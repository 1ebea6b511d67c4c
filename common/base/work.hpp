#pragma once

#include "common/base/index.hpp"

namespace roofbeam {

/// What a piece of code does, whether counted as it runs or modelled beforehand.
struct Work {
  Index flops = 0;
  Index bytes = 0;     ///< Memory traffic of the kernel as blocked, not its loads and stores.
  Index messages = 0;  ///< Sent through MPI. Data that a rank keeps is no message.
  Index message_bytes = 0;
  Index shared_bytes = 0;  ///< Passed to other ranks through shared memory instead.

  constexpr Work& operator+=(const Work& other) {
    flops += other.flops;
    bytes += other.bytes;
    messages += other.messages;
    message_bytes += other.message_bytes;
    shared_bytes += other.shared_bytes;
    return *this;
  }
  friend constexpr Work operator+(Work left, const Work& right) { return left += right; }
  friend constexpr Work operator*(Index times, const Work& work) {
    return {times * work.flops, times * work.bytes, times * work.messages, times * work.message_bytes,
            times * work.shared_bytes};
  }
  friend constexpr bool operator==(const Work&, const Work&) = default;
};

/// The resident size of a rank with no data, as measured with Open MPI on one node.
inline constexpr Index program_bytes = 20'000'000;

/// Of a simulated core whose computing takes no time.
inline constexpr double unlimited_rate = 1e29;

/// Longer messages are split. It keeps counts within `int`, and bytes within what one system call moves.
inline constexpr Index longest_message_bytes = Index{1} << 30;

}  // namespace roofbeam
