#pragma once

// Problems whose solution is known. Each rank holds its box of a field in C order.

#include <span>

#include "common/parallel/communicator.hpp"
#include "common/poisson/problem.hpp"

namespace roofbeam::poisson {

class BuiltInProblem {
 public:
  BuiltInProblem(Example example, const Problem& problem, Operator op, const Box& box);

  /// About how many values it holds for a box of this shape.
  static Index table_values(const Shape& shape) { return 5 * (shape[0] + shape[1] + shape[2]); }
  /// What `fill` and `error` each take, in the steps of a region's model. The rank's threads share them.
  static constexpr double steps_for_a_cell = 1;

  void fill(std::span<double> f) const;
  /// The largest error in `u`, relative to the largest value of the solution. Collective.
  double error(const Communicator& world, std::span<const double> u) const;

 private:
  /// A product of one function for each axis.
  struct Term {
    std::array<std::vector<double>, 3> factors;
    double in_f = 0;
    double in_u = 0;
  };

  void add_modes(const Problem& problem, Operator op, const Box& box);
  void add_bump(const Problem& problem, const Box& box);
  /// f or u, by the terms' weights, from this position in the box on.
  void evaluate(double Term::* weight, Index first, std::span<double> values) const;

  Shape shape_;
  std::vector<Term> terms_;
};

}  // namespace roofbeam::poisson
