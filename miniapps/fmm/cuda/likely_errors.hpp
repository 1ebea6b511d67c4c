#pragma once

// As `Operations` describes them. The strengths of the multipoles go by slot.

#include "miniapps/fmm/backend.hpp"
#include "miniapps/fmm/cuda/views.hpp"

namespace roofbeam::fmm::cuda {

void add_p2l_strengths(const EssentialTree& tree, const TreeView& boxes, const PointView& points,
                       std::span<double> incoming);
void place_likely_errors(const EssentialTree& tree, const TreeView& boxes, const PointView& points,
                         const double* strengths, std::span<const double> incoming);
void mix_likely_errors(const PointView& points, const ByCause<std::array<double, 2>>& factors);

}  // namespace roofbeam::fmm::cuda
