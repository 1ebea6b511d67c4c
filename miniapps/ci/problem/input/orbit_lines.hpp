#pragma once

// What the readers of orbit lists share.

#include "miniapps/ci/problem/input/number_lines.hpp"
#include "miniapps/ci/problem/space.hpp"

namespace roofbeam::ci {

/// From the line's fields n, l and j, where the first is `field`. `j_times` is 2 if the file gives 2j.
Orbit read_orbit(const NumberLines& lines, std::size_t field, int least_n, int j_times);

/// Refuses an orbit that its species has already.
void append_orbit(const NumberLines& lines, const Orbit& orbit, std::vector<Orbit>& orbits);

}  // namespace roofbeam::ci
