#pragma once

#include "miniapps/ci/problem/space.hpp"

namespace roofbeam::ci {

/// Such as "36Ar". A negative core is one with holes in it.
std::string nuclide_name(const std::array<int, 2>& core, const std::array<int, 2>& valence);

/// The core of this mass number that has as many protons as neutrons, if that many close a shell.
std::optional<std::array<int, 2>> symmetric_core(double mass_number);

}  // namespace roofbeam::ci
