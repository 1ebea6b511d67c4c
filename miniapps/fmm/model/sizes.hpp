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
  return method.terms() * (plan.is_single() ? 4 : 8);
}

}  // namespace roofbeam::fmm
