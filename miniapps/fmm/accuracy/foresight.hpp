#pragma once

// Two common kinds of input miss the first order, since their field cancels: neutral matter such as a
// crystal, and evenly spread charges of one sign in a periodic cube. The field at a few points shows by how
// much, and saves a sum that would be thrown away. Like the likely errors, this decides nothing about a
// result.

#include "miniapps/fmm/direct_check.hpp"

namespace roofbeam::fmm {

/// The field is found at about so many sources, with this aim. A few digits are enough.
inline constexpr Index foresight_sample = 16;
inline constexpr double foresight_aim = 1;

/// For this many sources on all ranks. Few are summed again as quickly.
inline bool is_worth_foresight(const Plan& plan, Index sources) {
  return plan.mutual && plan.can_be_raised() && sources >= 50'000;
}

/// A more accurate plan, if the field at the sources calls for one. Collective.
std::optional<Plan> foreseen_plan(const Communicator& world, const std::shared_ptr<Operations>& operations,
                                  const Plan& plan, const Strided& sources, const Strided& charges);

}  // namespace roofbeam::fmm
