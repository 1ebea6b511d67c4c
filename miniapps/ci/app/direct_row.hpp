#pragma once

// One row of the matrix, straight from the coupled elements by the rules of second quantisation. It shares
// only the order of the basis with the product, and so checks it.

#include "miniapps/ci/plan/basis.hpp"
#include "miniapps/ci/problem/problem.hpp"

namespace roofbeam::ci {

/// A column may come more than once.
void for_each_in_row(const Problem& problem, const Basis& basis, Index state,
                     const std::function<void(Index column, double value)>& visit);

}  // namespace roofbeam::ci
