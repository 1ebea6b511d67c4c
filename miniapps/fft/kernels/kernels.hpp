#pragma once

// The passes of the solver, for one thread. Each takes its lines a tile at a time: two vectors' worth of
// lines side by side, small enough for the first-level cache, so that all arithmetic is on whole vectors
// without shuffles. Each returns the work that it did.

#include <cstdint>
#include <span>
#include <vector>

#include "common/base/work.hpp"
#include "common/simd/instruction_set.hpp"
#include "miniapps/fft/axis_transform.hpp"
#include "miniapps/fft/block.hpp"
#include "miniapps/fft/plan.hpp"

namespace roofbeam::fft {

enum class Direction : std::uint8_t { forward, backward };

/// Where the data on one side of a pass live.
enum class Residence : std::uint8_t {
  thread,  ///< In the thread's own planes, between fused passes. That is no memory traffic.
  cache,   ///< In arrays small enough to stay in a cache.
  memory,  ///< In larger ones, which are written past the caches.
};

struct Pencil {
  std::span<const Block> blocks;
  Residence residence = Residence::cache;
};

/// f or u, in C order.
struct Field {
  double* data = nullptr;
  Residence residence = Residence::cache;
};

/// The x pencil, whose planes are rows of columns.
struct Columns {
  double* data = nullptr;
  Index pitch = 0;
  const double* eigenvalues = nullptr;  ///< Each column's sum over y and z.
};

/// One thread's working space.
struct Scratch {
  /// A tile, and addresses to prefetch.
  static constexpr Index tile_size(Index cells) {
    return round_up((widest_tile + 4) * cells + panel_width, cache_line_doubles);
  }
  /// With the rows of the longest convolution or, for FFTW, the tile's lines and one more.
  static Index size_for(Index cells, const std::optional<std::vector<int>>& radices) {
    if (!radices) return tile_size(cells) + (widest_tile + 1) * FftwLines::pitch(cells);
    Index rows = 0;
    for (const int radix : *radices)
      rows = std::max(rows, radix > largest_butterfly ? convolution_length(radix) : 0);
    return tile_size(cells) + widest_tile * rows;
  }
  double* data = nullptr;  ///< Starts a cache line.
};

struct Kernels {
  /// Lines count through the field in order.
  Work (*z_pass)(Direction, const AxisTransform&, const Field&, const Pencil& modes, Range lines, Scratch);
  /// There are as many lines as columns in the planes; `lines` starts at a multiple of `widest_tile`.
  Work (*y_pass)(Direction, const AxisTransform&, const Pencil& cells, const Pencil& modes, Range planes,
                 Range lines, Scratch);
  /// Transforms, divides by the eigenvalues, and transforms back. Where one is zero, so is the result.
  Work (*x_pass)(const AxisTransform&, const Columns&, Range lines, Scratch);
};

Kernels kernels(InstructionSet set);

}  // namespace roofbeam::fft
