#pragma once

// The sets of charges that passed the check on one tree, which vouch for others like them. The relative error
// follows the size of the charges and of their multipoles, each against the field that they leave.

#include "miniapps/fmm/direct_check.hpp"

namespace roofbeam::fmm {

/// What is quick to learn of an evaluation.
struct ChargeProfile {
  /// Takes what `Summation::translated` gives, and the number of this rank's M2L pairs. Collective.
  ChargeProfile(const Communicator& world, Operations& operations, const Strided& charges,
                const ConstResults& results, const Norms& translated, Index translations);

  /// The norm of the charges and that of the multipoles, over the potential's and then over the gradient's.
  std::array<Norms, 2> ratios{};
  Wanted wanted;
  /// Whether no few charges or boxes dominate. Where they do, the error depends on just where they lie.
  bool is_spread = false;
};

class CheckedCharges {
 public:
  void clear() { checked_.clear(); }
  void add(const ChargeProfile& profile, const DirectCheck::Errors& errors);
  /// The errors of one that was added, if that shows that this evaluation meets the tolerance.
  std::optional<DirectCheck::Errors> vouching_for(const ChargeProfile& profile, double tolerance) const;

 private:
  std::vector<std::pair<ChargeProfile, DirectCheck::Errors>> checked_;
};

}  // namespace roofbeam::fmm
