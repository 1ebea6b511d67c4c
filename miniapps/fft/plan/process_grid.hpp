#pragma once

#include "common/parallel/box.hpp"

namespace roofbeam::fft {

/// It takes the first ranks, row by row. Any others are idle.
struct PencilGrid {
  Index rows = 1;
  Index columns = 1;

  Index size() const { return rows * columns; }
};

/// The quickest by a rough estimate, of those whose largest rank needs nearly the least memory. So many
/// neighbouring ranks share memory.
PencilGrid choose_grid(const Shape& shape, Index ranks, Index sharing_ranks);

}  // namespace roofbeam::fft
