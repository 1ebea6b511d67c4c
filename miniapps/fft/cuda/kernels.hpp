#pragma once

// What the host tells the kernels. Every pointer here is into the GPU's memory.
//
// Each axis takes n reals to n reals, so all boundaries share one layout and one code. Coefficients k and
// n - k are those of the cosine and the sine of frequency k or, at walls, those of two cosines.

#include <array>

#include "common/gpu/types.hpp"
#include "common/poisson/problem.hpp"
#include "miniapps/fft/plan/gpu_tiles.hpp"

namespace roofbeam::fft::cuda {

struct AxisView {
  int cells = 1;
  poisson::Boundary boundary = poisson::Boundary::periodic;
  int stages = 0;
  std::array<int, most_gpu_stages> radices{};
  const gpu::Two<double>* roots = nullptr;  ///< exp(-2πik / n)
  const gpu::Two<double>* turns = nullptr;  ///< exp(iπk / 2n), at walls.
  const int* places = nullptr;              ///< Where the stages leave frequency k in a tile's line.
  const double* eigenvalues = nullptr;      ///< With the gain of all the transforms.
};

/// Where all lines have one of their values.
struct ValuePlaces {
  double* first = nullptr;
  Index plane_pitch = 0;
  Index line_step = 0;
};

/// The cells, or the modes, of some lines.
struct LinePlaces {
  ValuePlaces of_first;
  Index step = 0;                     ///< From one value of a line to the next.
  const ValuePlaces* each = nullptr;  ///< In place of those two, where the lines are split among parts.
};

/// Lines are counted through the planes.
struct LinesInPlanes {
  LinePlaces cells;
  LinePlaces modes;
  int in_a_plane = 1;
  Range lines;
  bool is_contiguous = false;  ///< A line's values follow each other. Otherwise the lines do.
};

/// What a line along x has of the other two axes. Its lines are those of one plane.
struct Across {
  const double* y_eigenvalues = nullptr;
  const double* z_eigenvalues = nullptr;
  int columns = 1;
  double* dropped = nullptr;  ///< Takes the sum of f, if its eigenvalue is zero.
};

/// A whole field that one rank transforms in place, with an even number of rows and of columns.
struct WholePlanes {
  AxisView y;
  AxisView z;
  const double* f = nullptr;
  double* u = nullptr;  ///< Aligned to two values.
  int planes = 0;
  int* counters = nullptr;  ///< Zeros: one, and one for each plane.
};

// With an axis that has stages.

void transform_lines(const AxisView& axis, const LinesInPlanes& lines, bool is_forward);
/// Forward, divided by the eigenvalues, and back.
void solve_lines(const AxisView& axis, const LinesInPlanes& lines, const Across& across);
/// Along z and y in one launch, so that a plane is still in the cache for its second transform.
void transform_planes(const WholePlanes& field, bool is_forward, const GpuTraits& gpu);

// Around cuFFT's complex transforms of a batch. Complex line l holds the real lines l and l +
// `complex_lines`.

enum class BatchStep : std::uint8_t { take_cells, give_modes, take_modes, give_cells, divide };

struct ComplexBatch {
  gpu::Two<double>* values = nullptr;  ///< Contiguous as the real lines are.
  int complex_lines = 0;
};

void move_batch(BatchStep step, const AxisView& axis, const LinesInPlanes& lines, const ComplexBatch& batch,
                const Across& across = {});

}  // namespace roofbeam::fft::cuda
