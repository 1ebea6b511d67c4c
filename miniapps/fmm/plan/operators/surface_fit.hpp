#pragma once

// Every operator comes from fitting harmonics to a potential on a box's surface, by least squares. The error
// inside is then no larger than on the surface. For the same degree it is far smaller than that of a Taylor
// series, which is worst in the corners.
//
// The fit is in orthonormal polynomials. A parity is the set of axes along which a function is odd. Harmonics
// of different parity are orthogonal already, so all is done for each parity apart, on an eighth of the
// points.

#include <functional>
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
/// The points under each reflection in turn.
std::vector<Position> with_mirror_images(std::span<const WeightedPoint> octant);

class SurfaceFit {
 public:
  /// On these points and their mirror images.
  SurfaceFit(const Products& products, const Harmonics& harmonics, std::span<const WeightedPoint> octant);

  const Products& products() const { return products_; }
  const Harmonics& harmonics() const { return harmonics_; }
  /// The given points, under each reflection in turn.
  const std::vector<Position>& points() const { return points_; }
  Index octant_points() const { return std::ssize(points_) / 8; }

  /// For one source point of the octant, it writes rows over the octant's target points. Row 8a + b has the
  /// kernel's sum over the images of both, with the signs of parity a for the source and b for the target.
  /// Rows that are null are not needed.
  using KernelRows = std::function<void(Index source, double* const* rows)>;
  /// A kernel k(source - target) between the first `terms` polynomials. It is even along `even_axes`.
  Matrix between_polynomials(Index terms, int even_axes, const KernelRows& kernel) const;
  /// From rows of the first polynomials' factors to those of as many harmonics.
  Matrix as_harmonics(const Matrix& factors) const;

  /// Multipole times this is equivalent charges at the points. Its transpose takes potentials at the points
  /// to a local expansion.
  Matrix equivalent_charges() const;
  /// M2M's transpose and twice L2L, for the child in the positive octant.
  Matrix shift_to_child() const;
  /// For each term of a multipole, how much its square says of the squared error that the box will cause.
  std::vector<double> error_weights() const;

 private:
  struct ParityClass {
    std::vector<Index> terms;
    Matrix analysis;     ///< Each row takes values in the octant to the factor of one polynomial.
    Matrix polynomials;  ///< Each row holds one as harmonics. It is lower triangular.

    Index count_below(Index end) const;
  };

  Packed<double> to_factors(const ParityClass& own, Index terms) const;
  /// From rows of values at the points to the polynomials' factors.
  Matrix analysed(Matrix values) const;
  /// For each of these rows of `kernel`: a row for each source point, with the factors over the targets.
  std::vector<Matrix> analyse_targets(Index terms, std::span<const int> pairs,
                                      const KernelRows& kernel) const;

  Products products_;
  const Harmonics& harmonics_;
  std::vector<Position> points_;
  std::array<ParityClass, 8> classes_;
};

}  // namespace roofbeam::fmm
