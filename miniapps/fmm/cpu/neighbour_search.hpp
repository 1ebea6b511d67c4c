#pragma once

#include "common/measure/profiler.hpp"
#include "miniapps/fmm/plan/tree/neighbours.hpp"

namespace roofbeam::fmm::cpu {

/// Level by level, each node's from those of its parent.
void search_neighbours(const Region& region, const Tree& tree, const NodesByLevel& levels,
                       Neighbours& neighbours);

}  // namespace roofbeam::fmm::cpu
