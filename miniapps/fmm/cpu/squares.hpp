#pragma once

#include "miniapps/fmm/problem/results.hpp"

namespace roofbeam::fmm::cpu {

/// Adds up `squares_at(i)` for so many items, on all threads.
template <class Squares>
Norms sum_of_squares(Index count, const Squares& squares_at) {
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
  return total;
}

}  // namespace roofbeam::fmm::cpu
