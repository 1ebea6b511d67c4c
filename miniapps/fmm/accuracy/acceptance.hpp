#pragma once

// What the solver concludes from the errors at a sample.

#include "miniapps/fmm/direct_check.hpp"

namespace roofbeam::fmm {

inline constexpr Index smallest_sample = 256;
inline constexpr Index largest_sample = 4096;
/// A raise aims so far below the tolerance.
inline constexpr double margin_of_a_raise = 3;

/// A solver's first check may take some milliseconds, which covers all targets of a small set.
Index first_sample_size(const Plan& plan, Index sources);

enum class Verdict : std::uint8_t { passed, missed, in_doubt };

/// `is_last` if no larger sample can be taken, which leaves no doubt. `rather_raises` if a raise costs less
/// than a larger sample would.
Verdict judge(const Plan& plan, const DirectCheck& check, const DirectCheck::Errors& errors, bool is_last,
              bool rather_raises);

/// Whether errors with raised settings suggest that the first settings would have passed too.
bool were_easy(const Plan& first, const Plan& raised, const DirectCheck::Errors& errors);

}  // namespace roofbeam::fmm
