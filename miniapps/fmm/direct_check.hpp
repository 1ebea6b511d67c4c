#pragma once

// The errors over all targets, estimated from the direct sum at a sample of them. Each target is drawn with a
// chance of its own, and then stands for the inverse of that chance. All but the queries is collective.

#include "miniapps/fmm/accuracy/norms.hpp"
#include "miniapps/fmm/backend.hpp"

namespace roofbeam::fmm {

class DirectCheck;

struct TargetSampling {
  Index size = 512;  ///< About this many targets are drawn, or all if there are no more.
  /// Values for each target, such as its results. Each adds chances in proportion to its squares.
  std::vector<ConstResults> guides;
  Wanted wanted{true, true};       ///< The kinds of results that will be given.
  std::optional<Strided> charges;  ///< Unless they are the sources' fourth column.
  bool has_merged_images = false;  ///< As the points of a `Summation` have.
  /// A check of the same points and charges, whose sums serve again for the targets that both draw.
  const DirectCheck* earlier = nullptr;
};

class DirectCheck {
 public:
  /// Throws InputError for wrong arguments, as `errors` does.
  DirectCheck(const Communicator& world, const Backend& backend, const Plan& plan, const Strided& sources,
              const Strided& targets, const TargetSampling& sampling = {})
      : DirectCheck(world, std::shared_ptr(backend()), plan, sources, targets, sampling) {}
  DirectCheck(const Communicator& world, std::shared_ptr<Operations> operations, const Plan& plan,
              const Strided& sources, const Strided& targets, const TargetSampling& sampling);

  Index sample_size() const { return std::ssize(chances_); }
  Index all_targets() const { return all_targets_; }
  /// The kinds of results that the errors are of.
  Wanted judged() const { return judged_; }
  /// Of the sample, those that no earlier check had summed.
  Index newly_summed() const { return newly_summed_; }
  std::span<const ReferenceSum> sums() const { return sums_; }
  bool is_complete() const { return sample_size() == all_targets_; }

  /// Relative 2-norm errors. They are infinite if a result is not finite.
  struct Errors {
    double potential = 0;
    double gradient = 0;
    /// Each with three standard errors of the sampling, and with the direct sum's own rounding.
    std::array<double, 2> bounds{};
    /// Where the exact values vanish, as the gradient does in a crystal, errors are relative to the nearest
    /// source's part.
    std::array<bool, 2> vanishes{};
    double rounding = 0;  ///< Of the direct sum, below which no error can be shown.
    double carriers = 0;  ///< Over how many targets the error is spread.

    double larger() const { return std::max(potential, gradient); }
    double bound() const { return std::max(bounds[0], bounds[1]); }
  };

  /// Of rows of four.
  Errors errors(std::span<const double> results) const;
  Errors errors(const ConstResults& results) const;

 private:
  void sum_at_sample(const Plan& plan, const Strided& sources, const Strided& charges,
                     std::span<const double> sample, const DirectCheck* earlier);
  /// Takes over the sums that an earlier check has, and returns the places in the sample of the others.
  std::vector<Index> take_sums_of(const DirectCheck* earlier);
  /// Returns the rows of x, y and z of all that were drawn.
  std::vector<double> draw(const Strided& targets, const TargetSampling& sampling);
  /// The rows of the whole sample, from each rank's own.
  std::vector<double> of_all_ranks(std::span<const double> mine, Index width) const;
  void take_norms();
  void find_vanishing(const Plan& plan);

  const Communicator& world_;
  std::shared_ptr<Operations> operations_;
  Wanted judged_;
  Index own_targets_;
  Index all_targets_;
  std::vector<Index> mine_;  ///< This rank's targets, which are the sample's from `first_` on.
  Index first_ = 0;
  std::vector<double> chances_;
  std::vector<double> numbers_;  ///< Of the sample's targets over all ranks, in ascending order.
  std::vector<ReferenceSum> sums_;
  double accuracy_ = 0;  ///< Of Ewald's sum, and zero in free space.
  Index newly_summed_ = 0;
  std::vector<double> exact_;  ///< Rows of four.
  /// Over all targets: of the exact values, of the nearest source's part, and of the rounding.
  Norms of_exact_{};
  Norms of_nearest_{};
  Norms of_rounding_{};
  Norms scale_if_vanishing_{};  ///< Zero unless they vanish.
};

}  // namespace roofbeam::fmm
