#pragma once

// φ(y) = Σ q / |y - x| and its gradient, to a tolerance, by the fast multipole method. Each rank gives any
// part of the points, and gets the results for its targets in their order. Everything but the queries is
// collective, and what is thrown is thrown on all ranks. The passes of the method are in `Summation`.

#include "miniapps/fmm/accuracy/checked_charges.hpp"
#include "miniapps/fmm/accuracy/raises.hpp"
#include "miniapps/fmm/summation.hpp"

namespace roofbeam::fmm {

class Solver {
 public:
  /// Computes the operators, which do not depend on the points. Throws InputError if the ranks' settings
  /// differ.
  Solver(const Plan& plan, const Communicator& world, Profiler& profiler, const Backend& backend);

  /// Adapts the settings to the next tree, of this many points on all ranks. Few are summed directly. It
  /// computes operators only if the order or the precision changes. There is then no tree.
  void expect(Index sources, Index targets, bool is_mutual);
  /// Builds the tree over rows that start with x, y and z, which it copies. The settings say which form
  /// applies. Points that have hardly moved since the last tree keep its splitters. Throws InputError, and
  /// then has no tree.
  void build(const Strided& points);
  void build(const Strided& sources, const Strided& targets);
  /// With a charge for each source, as often as wanted. `results` takes φ, ∂φ/∂x, ∂φ/∂y and ∂φ/∂z for each
  /// target. They are checked, and the order is raised if they need it, until later trees are easy again.
  /// Throws InputError, or RunError if no order meets the tolerance.
  void evaluate(const Strided& charges, std::span<double> results);
  /// Before the first sum: starts at a higher order if these charges are sure to need it, and builds the tree
  /// again for that. `evaluate` does so itself.
  void foresee(const Strided& charges);
  /// As `evaluate`, but at the present order, and without a check of the results.
  void sum(const Strided& charges, std::span<double> results);
  /// The same into two arrays. One that is not wanted is empty, and the tolerance is then for the other
  /// alone.
  void sum(const Strided& charges, std::span<double> potential, std::span<double> gradient);

  // The steps of `build` and `evaluate`, for a program that times them apart and has valid arguments.

  /// Needs no tree. Returns whether it has changed the settings, which leaves none.
  bool foresee_in_place(const Strided& sources, const Strided& charges);
  /// Makes no copy, so the points must stay as they are.
  void build_in_place(std::span<const Strided> points);
  void sum_in_place(const Strided& charges, const Results& results);
  /// Checks the last sum. If it misses and a raise can help, this takes the higher settings and returns true.
  /// There is then no tree, and the same points and charges must be summed again.
  bool check_and_raise();
  /// Checks the last sum, and sums again at higher orders as long as that is needed and can help.
  void settle();
  /// Why the last results miss the tolerance, or nothing.
  std::string failure() const;

  /// As they are now, after any raise.
  const Plan& settings() const { return summation_->plan(); }
  Index raises() const { return raises_.count(); }
  /// This rank's points in the tree: none if there is no tree.
  Index count(Set set) const;
  bool has_tree() const { return !given_points_.empty(); }
  /// How many samples have been summed directly.
  Index checks() const { return checks_; }
  /// The last check, and the errors by which the last results were judged. Neither is there before the first
  /// evaluation.
  const DirectCheck& check() const;
  const DirectCheck::Errors& errors() const { return errors_; }
  const Summation& summation() const { return *summation_; }

 private:
  /// From the first check of a sum to the last.
  struct Settling {
    bool is_in_a_loop;
    bool has_raised;
    double least_gain = 3;
    Index checks = 0;
  };

  void adopt(const Plan& plan);
  bool can_foresee(Index own_sources) const;
  Strided copy_of(const Strided& rows, Index width, Buffer<double>& room);
  void copy_and_build(std::span<const Strided> points);
  /// Checks the charges, and returns a copy that the results cannot overwrite. Not collective.
  Strided copy_charges(const Strided& charges);
  Wanted agree_on_wanted(Wanted mine) const;
  /// Returns whether the results may stand.
  bool check_results(Settling& settling);

  Plan first_;  ///< For the present points, before any raise.
  const Communicator& world_;
  Profiler& profiler_;
  std::shared_ptr<Operations> operations_;
  std::unique_ptr<Summation> summation_;
  std::vector<Strided> given_points_;  ///< Of the tree, if there is one.
  Strided charges_;                    ///< Of the last sum.
  Results results_;
  std::array<Buffer<double>, 2> copied_points_;
  Buffer<double> copied_charges_;
  std::unique_ptr<DirectCheck> check_;
  DirectCheck::Errors errors_;
  CheckedCharges checked_;
  bool has_passed_ = true;
  std::optional<Settling> settling_;
  Raises raises_;
  Index checks_ = 0;
};

}  // namespace roofbeam::fmm
