#pragma once

// Expansions are in real solid harmonics of a box's own coordinates, which run from -1/2 to 1/2:
//   Q(n, m) Re (x + iy)^m  and  Q(n, m) Im (x + iy)^m,  for m from 0 to n,
// with Q(m, m) = 1 and Q(n + 1, m) = z Q(n, m) - previous(n, m) r² Q(n - 1, m).
// A multipole holds the sum of charge times each harmonic. A local expansion holds the harmonics' factors in
// the potential times the box's side. So one operator serves all levels.
//
// A reflection is a set of axes, with bits 1, 2 and 4 for x, y and z. It only changes harmonics' signs.

#include <span>
#include <vector>

#include "miniapps/fmm/plan/operators/matrix.hpp"
#include "miniapps/fmm/plan/operators/recurrence.hpp"
#include "miniapps/fmm/problem/points.hpp"

namespace roofbeam::fmm {

class Harmonics {
 public:
  explicit Harmonics(int degree);

  int degree() const { return degree_; }
  Index terms() const { return std::ssize(odd_axes_); }
  static Index degree_of(Index term);
  Recurrence recurrence() const { return {degree_, steps_.data()}; }

  /// The axes along which a harmonic is odd.
  int odd_axes(Index term) const { return odd_axes_[term]; }
  /// Each harmonic's sign under a reflection.
  const double* signs(int reflection) const { return signs_[reflection]; }

  /// A row for each harmonic, and a column for each point.
  Matrix at(std::span<const Position> points) const;

 private:
  int degree_;
  std::vector<HarmonicStep> steps_;
  std::vector<int> odd_axes_;
  Matrix signs_;
};

}  // namespace roofbeam::fmm
