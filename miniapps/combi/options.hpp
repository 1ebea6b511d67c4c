#pragma once

#include "common/base/option.hpp"
#include "miniapps/combi/plan/choices.hpp"

namespace roofbeam::combi {

inline constexpr Index most_steps = 1'000'000'000;

/// The options that the program and the libraries share.
struct SolverOptions {
  std::vector<Option> options();

  // These fill in the defaults, and throw InputError.
  Scheme scheme(bool periodic) const;
  Choices resolve(Index ranks, Index steps, bool is_dry_run) const;
  Index steps_between_combinations() const { return combine_every.value_or(1); }

  /// For the record.
  Json parameters(const Scheme& scheme, const Choices& resolved, const std::vector<Group>& groups) const;

  Level lmin;
  Level lmax;
  std::optional<Index> combine_every;
  std::optional<Recovery> recovery;
  Choices choices;
};

}  // namespace roofbeam::combi
