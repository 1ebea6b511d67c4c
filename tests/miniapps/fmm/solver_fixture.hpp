#pragma once

#include <gtest/gtest.h>

#include "miniapps/fmm/solver.hpp"
#include "tests/support/awkward_points.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/plain_ewald.hpp"
#include "tests/support/plain_sum.hpp"

namespace roofbeam::fmm {

using Rows = std::vector<double>;

inline Strided strided(std::span<const double> rows, Index column = 0) {
  return {rows.empty() ? nullptr : &rows[column], std::ssize(rows) / 4, 4};
}

class FmmSolver : public testing::Test {
 protected:
  Solver solver_for(const Choices& choices, bool mutual = true) {
    return {Settings(choices, 1'000'000, mutual), world, profiler, best};
  }

  std::span<const double> my_part(const Rows& rows) const {
    const Range mine = share(std::ssize(rows) / 4, world.size(), world.rank());
    return std::span(rows).subspan(4 * mine.begin, 4 * mine.size());
  }

  Rows evaluate(Solver& solver, const Rows& sources, const Rows& targets) const {
    Rows results(my_part(targets).size());
    solver.evaluate(strided(my_part(sources), 3), results);
    return results;
  }

  Rows solve(Solver& solver, const Rows& sources, const Rows& targets) const {
    if (solver.settings().mutual) {
      solver.build(strided(my_part(sources)));
    } else {
      solver.build(strided(my_part(sources)), strided(my_part(targets)));
    }
    return evaluate(solver, sources, targets);
  }

  /// At the first order, which no check raises.
  Rows sum(Summation& summation, const Rows& sources, const Rows& targets) const {
    const std::array points{strided(my_part(sources)), strided(my_part(targets))};
    summation.build(std::span(points).first(summation.plan().mutual ? 1 : 2));
    Rows results(my_part(targets).size());
    summation.evaluate(strided(my_part(sources), 3), Results::in_rows(results));
    return results;
  }

  Summation summation_for(const Choices& choices, bool mutual = true) {
    return {Settings(choices, 1'000'000, mutual), world, profiler, *operations};
  }

  double error_of(const Rows& results, const Rows& exact) const {
    auto sums = squared_norms(results, exact);
    world.all_reduce(sums, Reduction::sum);
    return relative_error(sums);
  }

  double error_of(Solver& solver, const Rows& sources, const Rows& targets) const {
    return error_of(solve(solver, sources, targets), plain_sum(sources, my_part(targets)));
  }

  Communicator world{MPI_COMM_WORLD};
  Profiler profiler{omp_get_max_threads()};
  Backend best = backend_for(Target());
  std::unique_ptr<Operations> operations = best();
};

inline Rows with_positive_charges(Rows rows) {
  for (std::size_t i = 3; i < rows.size(); i += 4) rows[i] += 0.5;
  return rows;
}

}  // namespace roofbeam::fmm
