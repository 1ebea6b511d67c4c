#pragma once

// The direct sum that results are checked against. Its sums are compensated, since it must stay right where
// the sources' parts cancel to a billionth.

#include <algorithm>

#include "miniapps/fmm/cpu/kernels/kernels.hpp"
#include "miniapps/fmm/cpu/kernels/lanes.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET {

/// A `ReferenceSum` in each lane.
struct ReferenceLanes {
  std::array<Doubles, 4> field{};
  std::array<Doubles, 4> excess{};  ///< Kahan's.
  std::array<Doubles, 2> largest{};
  std::array<Doubles, 2> total{};
  Doubles own_charge{};

  ROOFBEAM_INLINE void add(int which, Doubles part) {
    const Doubles corrected = part - excess[which];
    const Doubles sum = field[which] + corrected;
    excess[which] = (sum - field[which]) - corrected;
    field[which] = sum;
  }

  ROOFBEAM_INLINE void note(int kind, Doubles magnitude) {
    largest[kind] = magnitude > largest[kind] ? magnitude : largest[kind];
    total[kind] += magnitude;
  }

  ROOFBEAM_INLINE void add_to(ReferenceSum& sum) const {
    for (int which = 0; which < 4; ++which) {
      long double of_lanes = -sum_of_lanes<double>(excess[which]);
      for (Index lane = 0; lane < double_lanes; ++lane) of_lanes += field[which][lane];
      sum.field[which] += of_lanes;
    }
    for (int kind = 0; kind < 2; ++kind) {
      for (Index lane = 0; lane < double_lanes; ++lane)
        sum.largest_part[kind] = std::max(sum.largest_part[kind], largest[kind][lane]);
      sum.sum_of_parts[kind] += sum_of_lanes<double>(total[kind]);
    }
    sum.own_charge += sum_of_lanes<double>(own_charge);
  }
};

/// Each end moves by half a period, so that a close pair across a face keeps its digits.
ROOFBEAM_INLINE Doubles to_nearest_image(Doubles source, double target, double period) {
  const Doubles apart = source - target;
  const Doubles half = splat(period / 2);
  const Doubles shift = apart > half ? half : Doubles{} - (apart < -half ? half : Doubles{});
  return (source - shift) - (target + shift);
}

/// Two vectors of sources at once hide the latency of Clenshaw's recurrence.
using TwoVectors = std::array<Doubles, 2>;

/// For the potential and for the gradient.
ROOFBEAM_INLINE std::array<TwoVectors, 2> screened_shares(const Screening& screening, TwoVectors distance) {
  TwoVectors twice{};
  std::array<TwoVectors, 2> now{};
  std::array<TwoVectors, 2> before{};
  ROOFBEAM_UNROLL
  for (int u = 0; u < 2; ++u) twice[u] = distance[u] * (8 / screening.period) - 2;
  for (Index degree = screening.terms - 1; degree >= 0; --degree) {
    ROOFBEAM_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int kind = i / 2;
      const int u = i % 2;
      const Doubles next = twice[u] * now[kind][u] + (screening.series[degree][kind] - before[kind][u]);
      before[kind][u] = now[kind][u];
      now[kind][u] = next;
    }
  }
  ROOFBEAM_UNROLL
  for (int i = 0; i < 4; ++i) {
    const int u = i % 2;
    now[i / 2][u] = twice[u] < 2 ? now[i / 2][u] - 0.5 * twice[u] * before[i / 2][u] : Doubles{};
  }
  return now;
}

template <bool Periodic>
ROOFBEAM_INLINE void add_reference(const Position& at, const Points& sources, Index first,
                                   const Screening& screening, ReferenceLanes& lanes) {
  std::array<std::array<Doubles, 3>, 2> apart{};
  TwoVectors distance{};
  ROOFBEAM_UNROLL
  for (int u = 0; u < 2; ++u) {
    const Index j = first + u * double_lanes;
    ROOFBEAM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Doubles source = load(sources.at[axis] + j);
      apart[u][axis] =
          first_lanes(Periodic ? to_nearest_image(source, at[axis], screening.period) : source - at[axis],
                      sources.count - j);
      distance[u] += apart[u][axis] * apart[u][axis];
    }
    distance[u] = square_root(distance[u]);
  }
  std::array<TwoVectors, 2> shares{};
  if constexpr (Periodic) shares = screened_shares(screening, distance);
  ROOFBEAM_UNROLL
  for (int u = 0; u < 2; ++u) {
    const Index j = first + u * double_lanes;
    const Doubles charge = first_lanes(load(sources.charge + j), sources.count - j);
    // A source at the target's own place has an image one period away, which counts among the parts.
    const Doubles inverse = distance[u] > 0 ? 1 / distance[u] : splat(Periodic ? 1 / screening.period : 0);
    Doubles potential = charge * inverse;
    Doubles slope = potential * inverse;
    lanes.note(0, potential < 0 ? -potential : potential);
    lanes.note(1, slope < 0 ? -slope : slope);
    if constexpr (Periodic) {
      lanes.own_charge += distance[u] > 0 ? Doubles{} : charge;
      potential = distance[u] > 0 ? potential * shares[0][u] : Doubles{};
      slope *= shares[1][u];
    }
    lanes.add(0, potential);
    ROOFBEAM_UNROLL
    for (int axis = 0; axis < 3; ++axis) lanes.add(1 + axis, slope * (apart[u][axis] * inverse));
  }
}

template <bool Periodic>
void sum_reference_in(const Points& targets, const Points& sources, const Screening screening,
                      ReferenceSum* sums) {
  for (Index i = 0; i < targets.count; ++i) {
    const Position at{targets.at[0][i], targets.at[1][i], targets.at[2][i]};
    ReferenceLanes lanes;
    for (Index j = 0; j < sources.count; j += 2 * double_lanes)
      add_reference<Periodic>(at, sources, j, screening, lanes);
    lanes.add_to(sums[i]);
  }
}

inline void sum_reference(const Points& targets, const Points& sources, const Screening* screening,
                          ReferenceSum* sums) {
  if (screening == nullptr) {
    sum_reference_in<false>(targets, sources, {}, sums);
  } else {
    sum_reference_in<true>(targets, sources, *screening, sums);
  }
}

}  // namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
