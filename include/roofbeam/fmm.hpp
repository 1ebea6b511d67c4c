#pragma once

#include <span>

#include "roofbeam/solver.hpp"

namespace roofbeam {

/// Sums φ(y) = Σ q / |y - x| and its gradient to a tolerance, by the fast multipole method. It takes the
/// options of roofbeam-fmm. Each rank gives any part of the points, and gets the results for its own targets
/// in their order. A point or a gradient is three values in a row: x, y and z.
class ROOFBEAM_PUBLIC Fmm : public AnySolver {
 public:
  explicit Fmm(MPI_Comm comm, const Options& options = {});

  /// Copies the points, which are both sources and targets. Call it as often as they move or their number
  /// changes.
  void set_points(std::span<const double> points);
  void set_points(std::span<const double> sources, std::span<const double> targets);

  /// With a charge for each source. An output that is not wanted may be empty. The results are checked
  /// against direct sums, and the order is raised if they need it. Throws RunError if no order meets the
  /// tolerance.
  void solve(std::span<const double> charges, std::span<double> potential, std::span<double> gradient = {});

  /// This rank's numbers of points.
  Index sources() const;
  Index targets() const;
  /// How long the latest solve spent on its check. `seconds` is the rest of it, with the `set_points` before.
  double check_seconds() const;
};

}  // namespace roofbeam
