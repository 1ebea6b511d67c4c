#pragma once

// Two common kinds of input miss the first order, since their field cancels: neutral matter such as a
// crystal, and evenly spread charges of one sign in a periodic cube. The field at a few points shows by how
// much, and saves a sum that would be thrown away. Like the likely errors, this decides nothing about a
// result.

#include "miniapps/fmm/direct_check.hpp"

namespace roofbeam::fmm {

/// Fewer sources are summed again as quickly.
inline constexpr Index fewest_foreseen = 50'000;

/// A more accurate plan, if the field at the sources calls for one. Collective.
std::optional<Plan> foreseen_plan(const Communicator& world, const std::shared_ptr<Operations>& operations,
                                  const Plan& plan, const Strided& sources, const Strided& charges);

}  // namespace roofbeam::fmm
