#pragma once

#include "miniapps/fft/cuda/kernels.hpp"

namespace roofbeam::fft::cuda {

/// Whether each two of these lines along x can be moved as one.
inline bool are_paired(const LinesInPlanes& lines) {
  return gpu::is_aligned_for_two(lines.cells.of_first.first) && lines.cells.step % 2 == 0 &&
         lines.lines.size() % 2 == 0;
}

/// `solve_lines` for those.
void solve_paired_lines(const AxisView& axis, const LinesInPlanes& lines, const Across& across);

}  // namespace roofbeam::fft::cuda
