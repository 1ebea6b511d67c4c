#pragma once

// The fast multipole method at one order: the tree, and the passes over it. It checks neither its arguments
// nor its accuracy, which is left to `Solver`. Everything but the queries is collective.

#include "miniapps/fmm/exchange/halo.hpp"
#include "miniapps/fmm/partitioner.hpp"

namespace roofbeam::fmm {

class Summation {
 public:
  /// Computes the operators, which do not depend on the points. A direct plan has none.
  Summation(const Plan& plan, const Communicator& world, Profiler& profiler, Operations& operations);

  /// Takes another plan for the next tree. It computes operators only if that needs other ones.
  void adopt(const Plan& plan);
  /// Builds the tree over the sources, and the targets unless they are the same. Rows start with x, y and z.
  /// Throws InputError for a coordinate that is not a number or too large.
  void build(std::span<const Strided> given);
  /// Lets the next `build` keep the splitters of the last, if the points have hardly moved.
  void expect_similar_points() { partitioner_.expect_similar_points(); }
  /// With a charge for each source, as often as wanted. Throws InputError likewise.
  void evaluate(const Strided& charges, const Results& results);

  /// The rows that were given, but with the periodic images of one site at one place.
  const Strided& points(Set set) const { return summed_points_[set]; }
  /// The norm of the multipoles that the last evaluation translated, weighed as the errors of the potential
  /// and of the gradient are.
  Norms translated();
  /// Rows like the last results, whose sizes show where their errors are likely to be. They last until the
  /// next build or evaluation. It follows `translated`, and the plan must not be direct.
  ConstResults likely_errors(Wanted wanted);

  /// What this rank did in the last evaluation.
  struct Counts {
    Index pairs = 0;  ///< Of a target and a near source.
    Index m2l = 0;
  };

  const Plan& plan() const { return plan_; }
  const Counts& counts() const { return counts_; }
  const EssentialTree& tree() const { return tree_; }
  const Partitioner& partitioner() const { return partitioner_; }
  const Halo& halo() const { return halo_; }

 private:
  Region computing(std::string_view name) const { return {profiler_, name, Activity::compute}; }
  void provide_operators();
  void plant(std::span<const Strided> given);
  /// Returns the extent of all ranks' points.
  Extent plant_over(std::span<const Strided> points, const Region& region);
  /// Those whose sums this rank finds, wherever they were given.
  Index owned_targets() const { return records_[plan_.mutual ? source_set : target_set].count; }
  Migration& migration_of_targets() { return migrations_[plan_.mutual ? source_set : target_set]; }
  void find_neighbours();
  void take_charges(const Strided& charges);
  void sum_directly();
  void sum_with_expansions();
  void report(std::string_view field, double done) const;
  void add_background();
  void upward_pass();
  void downward_pass();
  void give_results(double unit, const Results& results);

  Plan plan_;
  const Communicator& world_;
  Profiler& profiler_;
  Operations& operations_;
  std::optional<Plan> of_operators_;  ///< The plan that the present ones were computed for.
  std::array<Strided, 2> summed_points_{};
  std::vector<Array> merged_;
  double unit_ = 1;  ///< Of charge.
  EssentialTree tree_;
  std::array<Records, 2> records_;
  std::array<Migration, 2> migrations_;
  Partitioner partitioner_;
  Halo halo_;
  Courier source_courier_;
  Courier multipole_courier_;
  Courier global_courier_;
  Counts counts_;
  std::vector<double> translated_;  ///< For each node, as `translated` found it.
};

}  // namespace roofbeam::fmm
