#pragma once

// Every operator comes from fitting harmonics to a potential on a box's surface, by least squares. The error
// inside is then no larger than on the surface. For the same degree it is far smaller than that of a Taylor
// series, which is worst in the corners.

#include <span>
#include <vector>

#include "miniapps/fmm/plan/operators/harmonics.hpp"

namespace roofbeam::fmm {

struct WeightedPoint {
  Position at;
  double weight;
};

/// The part in the positive octant of a Gauss rule with this even number of points along each face.
std::vector<WeightedPoint> gauss_octant(Index face_points);

class SurfaceFit {
 public:
  /// On these points and their mirror images.
  SurfaceFit(const Products& products, const Harmonics& harmonics, std::span<const WeightedPoint> octant);

  const Products& products() const { return products_; }
  const Harmonics& harmonics() const { return harmonics_; }
  /// The given points, under each reflection in turn.
  const std::vector<Position>& points() const { return points_; }
  /// Each row takes values at the points to the factor of one of a set of orthonormal polynomials.
  const Matrix& analysis() const { return analysis_; }
  /// Each row holds one of those polynomials as harmonics. It is lower triangular.
  const Matrix& polynomials() const { return polynomials_; }

  /// Multipole times this is equivalent charges at the points. Its transpose takes potentials at the points
  /// to a local expansion.
  Matrix equivalent_charges() const;
  /// Row i holds as harmonics the values of harmonic i at `moved`, which is a linear image of the points.
  Matrix moved_harmonics(std::span<const Position> moved) const;
  /// M2M's transpose and twice L2L, for the child in the positive octant.
  Matrix shift_to_child() const;
  /// For each term of a multipole, how much its square says of the squared error that the box will cause.
  std::vector<double> error_weights() const;

 private:
  Products products_;
  const Harmonics& harmonics_;
  std::vector<Position> points_;
  Matrix analysis_;
  Matrix polynomials_;
};

}  // namespace roofbeam::fmm
