#pragma once

// The orders in which the kernels go through a grid's points along one axis.

#include "miniapps/combi/cpu/kernels/kernels.hpp"
#include "miniapps/combi/plan/axis_points.hpp"

namespace roofbeam::combi::cpu {

/// One after the other. Each has a few lists that threads can take at once.
using Waves = std::vector<std::vector<std::vector<Visit>>>;

/// As a `Layer` may be.
bool is_regular(const AxisPoints& points);
std::vector<Visit> by_level(const AxisPoints& points);
/// Children before their parents, in an order that returns to parents soon.
Waves children_first(const AxisPoints& points, int threads);

}  // namespace roofbeam::combi::cpu
