#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "common/parallel/communicator.hpp"
#include "common/poisson/problem.hpp"

namespace roofbeam {

enum class ArrayOrder : std::uint8_t { c, fortran };
inline constexpr std::array<std::string_view, 2> array_order_names{"c", "fortran"};

/// How a caller's one to three axes lie on a solver's three, whose last is contiguous. Fortran's are
/// reversed, and missing axes come first, so that no array is ever transposed.
class CallerGrid {
 public:
  CallerGrid() = default;
  CallerGrid(std::vector<Index> shape, ArrayOrder order) : shape_(std::move(shape)), order_(order) {}

  const std::vector<Index>& shape() const { return shape_; }

  /// `values` has an entry for each of the caller's axes.
  template <class Values, class Value = typename Values::value_type>
  std::array<Value, 3> for_solver(const Values& values, Value missing) const {
    std::array<Value, 3> all{missing, missing, missing};
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) all[solver_axis(axis)] = values[axis];
    return all;
  }

  template <class Value>
  std::vector<Value> for_caller(const std::array<Value, 3>& all) const {
    std::vector<Value> values(shape_.size());
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) values[axis] = all[solver_axis(axis)];
    return values;
  }

  Box whole() const;
  /// The boxes of all ranks in the solver's axes, or none if no rank gave one. Throws InputError unless they
  /// tile the grid. Collective.
  std::vector<Box> gather_tiles(const Communicator& world, const std::vector<Range>& box) const;
  /// Throws InputError, on this rank alone, naming the first cell whose value is not finite, or
  /// not positive where it must be.
  void require_values(std::string_view name, const Box& box, std::span<const double> field,
                      bool must_be_positive) const;

 private:
  std::size_t solver_axis(std::size_t axis) const {
    return order_ == ArrayOrder::fortran ? 2 - axis : axis + 3 - shape_.size();
  }

  std::vector<Index> shape_;
  ArrayOrder order_ = ArrayOrder::c;
};

}  // namespace roofbeam
