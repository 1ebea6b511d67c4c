#pragma once

// The passes behind accuracy/likely_errors.hpp, as `Operations` describes them.

#include "miniapps/fmm/backend.hpp"
#include "miniapps/fmm/cpu/far_field.hpp"

namespace roofbeam::fmm::cpu {

std::vector<double> translated_strengths(const EssentialTree& tree, const FarField& far);
void add_p2l_strengths(const EssentialTree& tree, const PointStore& store, std::span<double> incoming);
ByCause<Norms> place_likely_errors(const Region& region, const EssentialTree& tree, const PointStore& store,
                                   const FarField& far, std::span<const double> incoming);
void mix_likely_errors(const PointStore& store, const ByCause<std::array<double, 2>>& factors);

}  // namespace roofbeam::fmm::cpu
