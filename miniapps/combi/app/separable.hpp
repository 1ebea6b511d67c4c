#pragma once

#include "miniapps/combi/grid.hpp"

namespace roofbeam::combi {

/// A function that is made of one term for each axis, so that a grid needs few terms for its many points.
struct Separable {
  std::function<double(std::size_t axis, double x)> term;
  /// It is then 1 / (1 + the terms' sum), and otherwise their product.
  bool is_reciprocal = false;

  double at(std::span<const double> point) const;
  /// On all threads.
  void fill(const FieldPart& field) const;
  /// About these of its values, on this thread. Ranges that follow each other leave none out.
  void fill(const FieldPart& field, Range values) const;
};

}  // namespace roofbeam::combi
