#pragma once

#include "common/parallel/loops.hpp"
#include "miniapps/fmm/plan/tasks.hpp"
#include "miniapps/fmm/problem/results.hpp"

namespace roofbeam::fmm {

/// Adds up `pair_at(i)` for so many items, on as many threads as pay.
template <class PairAt>
Norms sum_of_pairs(Index count, const PairAt& pair_at) {
  std::vector<Norms> by_thread(omp_get_max_threads());
  share_among_threads(count, points_worth_a_thread, [&](Range part, int thread) {
    Norms mine{};
    for (Index i = part.begin; i < part.end; ++i) {
      const Norms pair = pair_at(i);
      mine = {mine[0] + pair[0], mine[1] + pair[1]};
    }
    by_thread[thread] = mine;
  });
  Norms total{};
  for (const Norms& part : by_thread) total = {total[0] + part[0], total[1] + part[1]};
  return total;
}

}  // namespace roofbeam::fmm
