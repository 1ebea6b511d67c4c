#pragma once

#include "common/parallel/loops.hpp"
#include "miniapps/fmm/plan/tasks.hpp"
#include "miniapps/fmm/problem/results.hpp"

namespace roofbeam::fmm::cpu {

/// Adds up `squares_at(i)` for so many items, on as many threads as pay.
template <class Squares>
Norms sum_of_squares(Index count, const Squares& squares_at) {
  std::vector<Norms> by_thread(omp_get_max_threads());
  share_among_threads(count, points_worth_a_thread, [&](Range part, int thread) {
    Norms mine{};
    for (Index i = part.begin; i < part.end; ++i) {
      const Norms squares = squares_at(i);
      mine = {mine[0] + squares[0], mine[1] + squares[1]};
    }
    by_thread[thread] = mine;
  });
  Norms total{};
  for (const Norms& part : by_thread) total = {total[0] + part[0], total[1] + part[1]};
  return total;
}

}  // namespace roofbeam::fmm::cpu
