#pragma once

// φ(y) = Σ q / |y - x| and its gradient, by the fast multipole method. Each rank gives any part of the
// points, and gets the results for its targets in their order. Everything but the queries is collective.

#include "miniapps/fmm/exchange/migration.hpp"
#include "miniapps/fmm/far_field.hpp"

namespace roofbeam::fmm {

class Solver {
 public:
  /// Computes the operators, which do not depend on the points.
  Solver(const Settings& settings, const Communicator& world, Profiler& profiler, const Kernels& kernels);

  /// Builds the tree over rows that start with x, y and z. The settings say which form applies. Throws
  /// InputError for a coordinate that is not a number or too large.
  void build(const Strided& points);
  void build(const Strided& sources, const Strided& targets);
  /// With a charge for each source, as often as wanted. `results` takes φ, ∂φ/∂x, ∂φ/∂y and ∂φ/∂z for each
  /// target. Throws InputError likewise.
  void evaluate(const Strided& charges, std::span<double> results);

  /// What this rank did in the last evaluation.
  struct Counts {
    Index pairs = 0;  ///< Of a target and a near source.
    Index m2l = 0;
  };

  const Settings& settings() const { return settings_; }
  const Counts& counts() const { return counts_; }
  const Tree& tree() const { return tree_; }
  const Halo& halo() const { return halo_; }
  models::FmmCensus census() const;

 private:
  void build_sets(std::span<const Strided> points);
  void partition(std::span<Records> sets);
  void find_neighbours();
  double take_charges(const Strided& charges);
  void upward_pass();
  void downward_pass();
  void give_results(double unit, std::span<double> results);

  Settings settings_;
  const Communicator& world_;
  Profiler& profiler_;
  Kernels kernels_;
  Reductions over_ranks_;
  std::array<Index, 2> given_{};
  Tree tree_;
  std::array<Records, 2> records_;
  Sorter sorter_;
  std::array<Migration, 2> migrations_;
  std::vector<std::vector<int>> levels_;
  Neighbours neighbours_;
  Lists lists_;
  Halo halo_;
  PointStore store_;
  FarField far_;
  Courier source_courier_;
  Courier multipole_courier_;
  Courier global_courier_;
  Counts counts_;
};

}  // namespace roofbeam::fmm
