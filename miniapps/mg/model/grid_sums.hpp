#pragma once

// Sums over all ranks of a process grid. Whatever is a product over the axes sums to the product of the
// axes' sums, so a million ranks cost no more than three hundred.

#include "common/base/work.hpp"
#include "miniapps/mg/plan/routes.hpp"

namespace roofbeam::mg {

/// Over all ranks, and on one that has the most along every axis.
struct Load {
  Work total;
  Work busiest;
  Index rows = 0;  ///< Along the last axis, that this rank goes through.

  friend Load operator+(const Load& a, const Load& b) {
    return {a.total + b.total, a.busiest + b.busiest, a.rows + b.rows};
  }
  friend Load operator*(Index times, const Load& load) {
    return {times * load.total, times * load.busiest, times * load.rows};
  }
};

/// The ranges of each axis.
using Ranges = std::array<std::vector<Range>, 3>;

Load for_cells(const Ranges& ranges, const Work& per_cell);
/// For the cells whose indices sum to an even (0) or odd (1) number.
Load for_colour(const Ranges& ranges, int colour, const Work& per_cell);
/// Messages, and the traffic of packing, unpacking and copying. `in_place` spares a rank's own cells.
Load for_routes(const std::vector<HaloRoute>& routes, bool in_place, Index value_bytes = double_bytes);

}  // namespace roofbeam::mg
