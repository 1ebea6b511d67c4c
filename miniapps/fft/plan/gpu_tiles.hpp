#pragma once

// On a GPU, a block transforms a tile of lines in its shared memory. Two real lines make one complex line.

#include <optional>
#include <vector>

#include "common/base/device.hpp"

namespace roofbeam::fft {

inline constexpr int complex_lines_of_a_tile = 8;
inline constexpr int most_gpu_stages = 8;

/// In complex values. A line is as many pieces as its first radix, each of odd length. With that and this
/// pitch, eight neighbouring threads reach different banks.
constexpr int tile_line_pitch(int cells, int first_radix) {
  return static_cast<int>(round_up(Index{first_radix} * (cells / first_radix | 1), 8)) + 1;
}

/// With one value before the lines, for the block's ticket.
constexpr Index tile_shared_bytes(int cells, int first_radix) {
  return 2 * double_bytes * (1 + Index{complex_lines_of_a_tile} * tile_line_pitch(cells, first_radix));
}

/// The stages of the kernels along an axis. Nothing if the length has a prime factor above 7, or its tile
/// does not fit in a block: cuFFT then transforms it.
std::optional<std::vector<int>> gpu_radices(Index cells, int axis, const GpuTraits& gpu);

/// The complex lines that cuFFT takes at a time, out of so many real ones. They stay in the GPU's cache.
constexpr Index complex_lines_of_a_batch(Index cells, Index lines) {
  constexpr Index most_values = Index{1} << 20;
  return std::max<Index>(1, std::min(most_values / cells, ceil_div(lines, 2)));
}

}  // namespace roofbeam::fft
