#pragma once

#include "miniapps/combi/backend.hpp"

namespace roofbeam::combi::cpu {

/// As `Operations::interpolate`.
std::vector<double> interpolate_grids(const Region& region, const Seat& seat,
                                      std::span<const FieldPart> grids, std::span<const double> points);

}  // namespace roofbeam::combi::cpu
