#include "miniapps/combi/app/separable.hpp"

namespace roofbeam::combi {
namespace {

double joined_terms(const Separable& function, double a, double b) {
  return function.is_reciprocal ? a + b : a * b;
}

/// The terms of some axes, joined for each of their points in the order of memory.
std::vector<double> term_table(const Separable& function, const FieldPart& field, std::span<const int> axes,
                               double start) {
  std::vector<double> table{start};
  for (const int axis : axes) {
    const AxisPoints& points = *field.points[axis];
    const std::vector<double> inner = std::exchange(table, std::vector<double>(table.size() * points.size()));
#pragma omp parallel for if (std::ssize(table) > values_worth_sharing)
    for (Index i = 0; i < points.size(); ++i) {
      const double term = function.term(axis, points.coordinate(i));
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
  if (field.size == 0) return;
  // The two tables are smallest if they are alike.
  const std::span<const int> axes = *field.order;
  const auto longer_table = [&](int axis) {
    return std::max(field.strides[axis], field.size / field.strides[axis]);
  };
  const auto first_outer = std::ranges::min_element(axes, {}, longer_table);
  const std::vector<double> inner = term_table(*this, field, {axes.begin(), first_outer}, 1);
  const std::vector<double> outer =
      term_table(*this, field, {first_outer, axes.end()}, is_reciprocal ? 0 : 1);
#pragma omp parallel for if (field.size > values_worth_sharing)
  for (std::size_t row = 0; row < outer.size(); ++row) {
    double* values = field.values + row * inner.size();
    const double of_row = outer[row];
    if (is_reciprocal) {
      for (std::size_t i = 0; i < inner.size(); ++i) values[i] = 1 / (inner[i] + of_row);
    } else {
      for (std::size_t i = 0; i < inner.size(); ++i) values[i] = inner[i] * of_row;
    }
  }
}

}  // namespace roofbeam::combi
