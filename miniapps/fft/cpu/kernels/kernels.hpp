#pragma once

// The passes of the solver, for one thread. Each takes its lines a tile at a time: two vectors' worth of
// lines side by side, small enough for the first-level cache, so that all arithmetic is on whole vectors
// without shuffles. Each returns the work that it did.

#include <cstdint>

#include "common/base/work.hpp"
#include "common/simd/instruction_set.hpp"
#include "miniapps/fft/cpu/axis_transform.hpp"
#include "miniapps/fft/plan/tiles.hpp"

namespace roofbeam::fft::cpu {

inline constexpr Index strip_width = cpu_format.strip_width;
inline constexpr Index panel_width = cpu_format.panel_width;

/// Where the data on one side of a pass live.
enum class Residence : std::uint8_t {
  thread,  ///< In the thread's own planes, between fused passes. That is no memory traffic.
  cache,   ///< In arrays small enough to stay in a cache.
  memory,  ///< In larger ones, which are written past the caches.
};

struct PencilView {
  PencilParts parts;
  Residence residence = Residence::cache;
};

/// f or u, in C order.
struct FieldView {
  double* data = nullptr;
  Residence residence = Residence::cache;
  /// The planes before this one are written where their modes were just read, and so are in the cache.
  Index first_fresh_plane = 0;

  FieldView for_plane(Index x) const { return {data, x < first_fresh_plane ? Residence::cache : residence}; }
};

/// A part of the x pencil, whose planes are rows of columns.
struct Columns {
  PencilPart part;
  const double* eigenvalues = nullptr;  ///< Each column's sum over y and z.
};

/// One thread's working space.
struct TileSpace {
  double* data = nullptr;  ///< Starts a cache line.
};

struct Kernels {
  Index lanes;
  /// Lines count through the field in order.
  Work (*z_pass)(Direction, const AxisTransform&, const FieldView&, const PencilView& modes, Range lines,
                 TileSpace);
  /// There are as many lines as columns in the planes; `lines` starts at a multiple of `widest_tile`.
  Work (*y_pass)(Direction, const AxisTransform&, const PencilView& cells, const PencilView& modes,
                 Range planes, Range lines, TileSpace);
  /// Both of these, on whole planes, where the plan is lengthwise. The strips of the modes are two vectors
  /// wide.
  Work (*lengthwise_pass)(Direction, const AxisTransform& y, const AxisTransform& z, const FieldView&,
                          const PencilView& modes, Range planes, TileSpace, double* own_plane);
  /// The same, where the field is a single line. Its modes are contiguous.
  Work (*single_line_pass)(Direction, const AxisTransform& z, double* line, double* modes, TileSpace);
  /// Transforms, divides by the eigenvalues, and transforms back. Where one is zero, so is the result.
  Work (*x_pass)(const AxisTransform&, const Columns&, Range lines, TileSpace);
};

Kernels kernels(InstructionSet set);

}  // namespace roofbeam::fft::cpu
