#pragma once

// What states are: their values of an operator that may commute with the Hamiltonian. Everything is
// collective.

#include "miniapps/ci/spectrum/course.hpp"
#include "miniapps/ci/spectrum/vectors.hpp"

namespace roofbeam::ci {

/// A state's spread in a symmetry, above which it is a mixture.
inline constexpr double sharp_spread = 1e-3;

struct Symmetry {
  Apply apply;
  std::function<bool(double)> is_eigenvalue;
  /// The expectations in the first vectors. Whoever changes those clears it.
  std::vector<double> known;
};

struct Moments {
  double expectation = 0;
  double spread = 0;
};

/// Of vector `i`. Leaves in `spare` the part of its product that is orthogonal to it.
Moments measure(const Apply& apply, Vectors& vectors, Index i, Index spare, SearchCourse& course);

/// The values of some states from one product, if all are sharp. It works in the two vectors after them.
std::optional<std::vector<double>> measure_together(const Symmetry& symmetry, Vectors& vectors, Range some,
                                                    SearchCourse& course);

/// In the first `count` vectors, from what is known if that will do.
const std::vector<double>& expectations(Symmetry& symmetry, Vectors& vectors, Index count,
                                        SearchCourse& course);

/// Brings vector `i` nearer to the eigenvector that is its greatest part, by one run of Lanczos in the
/// vectors after it. Returns whether it has reached the residual.
bool approach_greatest_part(const Apply& apply, Vectors& vectors, Index i, double residual);

/// Replaces vector `i` by its greatest part that has a sharp value. It works in the vectors after it.
/// What is left of the other parts stays well within the Hamiltonian's `tolerance`.
void project_on_greatest_part(const Symmetry& symmetry, Vectors& vectors, Index i, double tolerance);

}  // namespace roofbeam::ci
