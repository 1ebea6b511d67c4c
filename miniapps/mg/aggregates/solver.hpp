#pragma once

#include "miniapps/mg/aggregates/hierarchy.hpp"
#include "miniapps/mg/aggregates/stopping.hpp"

namespace roofbeam::mg::aggregates {

/// Flexible conjugate gradients, preconditioned in single precision by a K-cycle on aggregates that follow k.
///
/// It does the work of an `mg::Solver`, which checks the arguments and the order of the calls, and judges the
/// result. Fields are as they are there. Every call that is not `const` is collective.
class Solver {
 public:
  using Values = std::span<const double>;
  using Extremes = std::array<double, 2>;

  /// The plan outlives it.
  Solver(const Plan& plan, const Communicator& world, Profiler& profiler, const Backend& backend);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  const MemorySpace& memory() const { return place_.memory(); }
  // Room for a caller's field, which spoils the solver's own.
  std::span<double> place_of_u() const;
  std::span<double> place_of_f() const;

  /// A NaN counts as infinite.
  Extremes range_of(Values values);
  /// k and f are finite, and are divided by a power of two that brings them below 2.
  void set_coefficient(Values k, double scale);
  /// Returns the mean that is taken off it.
  TwoParts set_right_hand_side(Values f, double scale);
  /// Notes in `progress` whether the guess times the scale is better than none, and so starts the next solve.
  void take_guess(Values guess, const Extremes& range, long double scale, Progress& progress);

  /// No sources with a 2-norm of 1 can cause more than `error_per_source` in any cell.
  void solve(const Goal& goal, double error_per_source, Progress& progress);
  /// The relative residual by plain code, and what the rounding of u may leave of it.
  std::array<double, 2> plain_residual();
  /// Writes u times the scale, and finds this rank's least and most.
  Yield give_solution(std::span<double> u, long double scale);

 private:
  // solver.cpp
  void iterate(const Goal& goal, double error_per_source, Progress& progress);
  void start_from_zero();
  void refresh_residual();
  Yield precondition();
  Yield run_pass(std::string_view region, task::RunStage stage);
  Yield run_on_grid(std::string_view region, const LevelTask& task) const;
  void fill_ghosts(double* field);

  // solver_fields.cpp
  Extremes extremes_over_ranks(const Yield& found) const;
  Quantities sizes_of_grid() const;

  std::unique_ptr<Operations> operations_;
  Workplace place_;
  Exchange exchange_;
  std::unique_ptr<CellGrid> grid_;
  std::vector<ShipmentPair<float>> colour_halos_;
  std::unique_ptr<ShipmentPair<double>> cell_halo_;
  GraphHierarchy hierarchy_;
  TwoParts f_mean_{};
  double f_norm_ = 0;
  FreshResidual fresh_;
};

}  // namespace roofbeam::mg::aggregates
