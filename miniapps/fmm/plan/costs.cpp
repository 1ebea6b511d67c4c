#include "miniapps/fmm/plan/costs.hpp"

#include <cmath>

#include "miniapps/fmm/plan/tree_shape.hpp"

namespace roofbeam::fmm {
namespace {

/// Of the 189 M2L pairs of an inner box. Three apart along an axis, only every other box has a partner.
double share_of_pairs(const BoxOffset& offset) {
  double boxes = 1;
  for (const int along : offset) boxes *= std::abs(along) == 3 ? 0.5 : 1;
  return boxes / 189;
}

}  // namespace

KernelCosts::KernelCosts(const Plan& plan) {
  constexpr double product_flops = 12;  // In a cycle, in double precision.
  sum = (plan.is_single() ? 1.5 : 3.6) * (plan.mutual ? 1 : 0.8);
  pair = plan.mutual ? sum * 14 / 27 : sum;
  point = 60 + 3 * plan.method.recurrence_steps();
  const double terms = real(plan.method.terms());
  box = 3000 + (4 * terms * terms + 2 * plan.method.conversion_flops()) / product_flops;
  for (int index = 0; index < offset_count; ++index) {
    const BoxOffset offset = offset_at(index);
    if (is_well_separated(offset)) m2l += share_of_pairs(offset) * real(plan.method.m2l_flops(offset));
  }
  m2l = 25 + m2l / (plan.method.m2l == M2l::fft ? 4 : product_flops * (plan.has_single_m2l() ? 2 : 1));
  constexpr double exact_sum = 3.3;
  adaptive = exact_sum * real(plan.method.equivalent_charges());
  direct_limit = std::llround(adaptive / sum);
  // On an H100, leaves of about 40, 110 and 150 points are best at 1e-3, 1e-6 and 1e-9.
  best_occupancy_ = plan.target.is_gpu() ? 7.2 * plan.method.degree()
                                         : std::sqrt(8.0 / 7 * (box + 189 * m2l) / (27 * pair));
}

Index KernelCosts::best_leaf_size(bool periodic) const {
  // A periodic root cannot be fitted to the points, so the best lies in the middle of a factor of eight.
  return std::llround(periodic ? best_occupancy_ * std::sqrt(8.0) : best_occupancy_ / typical_occupancy(1));
}

}  // namespace roofbeam::fmm
