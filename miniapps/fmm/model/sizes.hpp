#pragma once

// The bytes of what the models count.

#include "miniapps/fmm/plan/plan.hpp"

namespace roofbeam::fmm {

inline constexpr double word = double_bytes;
/// A point's coordinates with its charge or its number, and a target's results.
inline constexpr double point_bytes = 32;
/// A node, its neighbours, and its entries in the lists.
inline constexpr double box_bytes = 112 + 2 * 108;

/// Of what M2L keeps for each source box.
inline Index m2l_box_bytes(const Plan& plan) {
  const ExpansionMethod& method = plan.method;
  if (method.m2l == M2l::fft) return 2 * method.half_spectrum() * double_bytes;
  if (method.m2l == M2l::taylor) return method.taylor_terms() * double_bytes;
  return method.terms() * (plan.has_single_m2l() ? 4 : 8);
}

/// Of the short vectors that a GPU's M2L makes of a box, for all of its 189 partners.
inline double reduced_box_bytes(const ExpansionMethod& method) {
  Index values = 0;
  for (int index = 0; index < offset_count; ++index) {
    const BoxOffset offset = offset_at(index);
    if (is_well_separated(offset) && std::ranges::min(offset) > -3) values += method.compression(offset).rank;
  }
  return word * real(values);
}

}  // namespace roofbeam::fmm
