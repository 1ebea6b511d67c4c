#pragma once

// 2-norms over all ranks. Squares are long doubles, since those of a result can overflow a double.

#include "common/parallel/communicator.hpp"
#include "miniapps/fmm/problem/results.hpp"

namespace roofbeam::fmm {

/// The roots of the sums of each rank's squares. Infinite if one is not a number. Collective.
Norms roots_of_sums(const Communicator& world, const Norms& squares);
/// The same, with `squares_at(i)` for each of this rank's items.
template <class Squares>
Norms roots_of_sums(const Communicator& world, Index count, const Squares& squares_at) {
  Norms total{};
#pragma omp parallel
  {
    Norms mine{};
#pragma omp for nowait
    for (Index i = 0; i < count; ++i) {
      const Norms squares = squares_at(i);
      mine = {mine[0] + squares[0], mine[1] + squares[1]};
    }
    // Clang's reduction of long doubles would need a further library.
#pragma omp critical
    total = {total[0] + mine[0], total[1] + mine[1]};
  }
  return roots_of_sums(world, total);
}
/// Of rows of the potential and its gradient. Collective.
Norms norms_of(const Communicator& world, const ConstResults& results);

}  // namespace roofbeam::fmm
