#include "miniapps/combi/app/separable.hpp"

#include "common/parallel/loops.hpp"

namespace roofbeam::combi {
namespace {

double joined_terms(const Separable& function, double a, double b) {
  return function.is_reciprocal ? a + b : a * b;
}

/// The terms of some axes, joined for each of their points in the order of memory. Along the last axis it has
/// only these positions.
std::vector<double> term_table(const Separable& function, const FieldPart& field, std::span<const int> axes,
                               double start, Range along_last) {
  std::vector<double> table{start};
  for (const int axis : axes) {
    const AxisPoints& points = *field.points[axis];
    const Range positions = axis == field.order->back() ? along_last : Range{0, points.size()};
    const std::vector<double> inner =
        std::exchange(table, std::vector<double>(table.size() * positions.size()));
    for (Index i = 0; i < positions.size(); ++i) {
      const double term = function.term(axis, points.coordinate(positions.begin + i));
      for (std::size_t j = 0; j < inner.size(); ++j)
        table[i * inner.size() + j] = joined_terms(function, inner[j], term);
    }
  }
  return table;
}

}  // namespace

double Separable::at(std::span<const double> point) const {
  double all = 1;
  for (std::size_t axis = 0; axis < point.size(); ++axis)
    all = joined_terms(*this, all, term(axis, point[axis]));
  return is_reciprocal ? 1 / all : all;
}

void Separable::fill(const FieldPart& field) const {
  share_among_threads(field.size, values_worth_a_task,
                      [&](Range values, int /*thread*/) { fill(field, values); });
}

void Separable::fill(const FieldPart& field, Range values) const {
  // The two tables are smallest if they are alike.
  const std::span<const int> axes = *field.order;
  const auto longer_table = [&](int axis) {
    return std::max(field.strides[axis], field.size / field.strides[axis]);
  };
  const auto first_outer = std::ranges::min_element(axes, {}, longer_table);
  const Index length = field.strides[*first_outer];
  const Range rows{values.begin / length, values.end / length};
  const Index rows_of_a_slice = field.strides[axes.back()] / length;
  const Range slices{rows.begin / rows_of_a_slice, ceil_div(rows.end, rows_of_a_slice)};
  const std::vector<double> inner = term_table(*this, field, {axes.begin(), first_outer}, 1, slices);
  const std::vector<double> outer =
      term_table(*this, field, {first_outer, axes.end()}, is_reciprocal ? 0 : 1, slices);
  for (Index row = rows.begin; row < rows.end; ++row) {
    double* to = field.values + row * length;
    const double of_row = outer[row - slices.begin * rows_of_a_slice];
    if (is_reciprocal) {
      for (std::size_t i = 0; i < inner.size(); ++i) to[i] = 1 / (inner[i] + of_row);
    } else {
      for (std::size_t i = 0; i < inner.size(); ++i) to[i] = inner[i] * of_row;
    }
  }
}

}  // namespace roofbeam::combi
