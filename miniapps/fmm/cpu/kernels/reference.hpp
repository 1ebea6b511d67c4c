#pragma once

// The direct sum that results are checked against. Its roots are exact and its sums compensated, since it
// must stay right where the sources' parts cancel to a billionth.

#include <algorithm>

#include "miniapps/fmm/cpu/kernels/kernels.hpp"
#include "miniapps/fmm/cpu/kernels/lanes.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET {

/// Sources go in steps of so many vectors, which share the cost of compensating and hide latencies.
inline constexpr int vectors_in_a_step = 4;
inline constexpr Index reference_step = vectors_in_a_step * double_lanes;
static_assert(reference_step <= reference_spare);
using StepVectors = std::array<Doubles, vectors_in_a_step>;

/// A `ReferenceSum` in each lane.
struct ReferenceLanes {
  std::array<Doubles, 4> field{};
  std::array<Doubles, 4> excess{};  ///< Kahan's.
  std::array<Doubles, 2> largest{};
  std::array<Doubles, 2> total{};

  ROOFBEAM_INLINE void add(int which, Doubles corrected) {
    const Doubles sum = field[which] + corrected;
    excess[which] = (sum - field[which]) - corrected;
    field[which] = sum;
  }

  ROOFBEAM_INLINE void note(int kind, Doubles part) {
    const auto magnitude = __builtin_bit_cast(Doubles, __builtin_bit_cast(Vector<Index>, part) & INT64_MAX);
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
  }
};

/// One step's sources, as a target sees them.
struct Separations {
  std::array<StepVectors, 3> apart;
  StepVectors square;
  StepVectors inverse;  ///< Of the distance.
};

template <bool Periodic>
class ReferenceSummer {
 public:
  ROOFBEAM_INLINE ReferenceSummer(const Position& target, const Points& sources, const Screening& screening)
      : at_(target), sources_(sources), screening_(screening), per_period_(1 / screening.period) {}

  ROOFBEAM_INLINE void add_to(ReferenceSum& sum) const {
    ReferenceLanes lanes;
    Separations step;
    ROOFBEAM_UNROLL
    for (int u = 0; u < vectors_in_a_step; ++u) separate(0, u, step);
    Index first = 0;
    for (; first + reference_step < sources_.count; first += reference_step)
      add_step<false>(first, step, lanes);
    add_step<true>(first, step, lanes);
    lanes.add_to(sum);
  }

 private:
  /// Each end moves by half a period, so that a close pair across a face keeps its digits.
  ROOFBEAM_INLINE Doubles to_nearest_image(Doubles source, double target) const {
    constexpr double without_a_fraction = 0x1.8p52;
    const Doubles periods = ((source - target) * per_period_ + without_a_fraction) - without_a_fraction;
    const Doubles shift = periods * (screening_.period / 2);
    return (source - shift) - (target + shift);
  }

  ROOFBEAM_INLINE void separate(Index first, int u, Separations& step) const {
    std::array<Doubles, 3> apart{};
    ROOFBEAM_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Doubles source = load(sources_.at[axis] + first + u * double_lanes);
      step.apart[axis][u] = apart[axis] = Periodic ? to_nearest_image(source, at_[axis]) : source - at_[axis];
    }
    step.square[u] = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2];
    // In a periodic cube, the roots are found while the series are summed.
    if constexpr (!Periodic) step.inverse[u] = 1 / square_root(step.square[u]);
  }

  /// The potential of a smeared unit charge, and its slope over the distance, in units of the cutoff.
  ROOFBEAM_INLINE std::array<StepVectors, 2> smeared(const StepVectors& variable) const {
    std::array<StepVectors, 2> values{};
    for (Index power = screening_.terms - 1; power >= 0; --power) {
      ROOFBEAM_UNROLL
      for (int u = 0; u < vectors_in_a_step; ++u) {
        values[0][u] = values[0][u] * variable[u] + screening_.series[power][0];
        values[1][u] = values[1][u] * variable[u] + screening_.series[power][1];
      }
    }
    return values;
  }

  /// Each vector that is added makes way for one of the next step, whose root is then under way for long.
  template <bool Last>
  ROOFBEAM_INLINE void add_step(Index first, Separations& step, ReferenceLanes& lanes) const {
    std::array<StepVectors, 2> screen{};
    StepVectors variable{};
    const double per_cutoff = screening_.per_cutoff;
    if constexpr (Periodic) {
      ROOFBEAM_UNROLL
      for (int u = 0; u < vectors_in_a_step; ++u) {
        variable[u] = step.square[u] * (2 * per_cutoff * per_cutoff) - 1;
        step.inverse[u] = 1 / square_root(step.square[u]);
      }
      screen = smeared(variable);
    }
    std::array<Doubles, 4> parts{-lanes.excess[0], -lanes.excess[1], -lanes.excess[2], -lanes.excess[3]};
    ROOFBEAM_UNROLL
    for (int u = 0; u < vectors_in_a_step; ++u) {
      const Index j = first + u * double_lanes;
      Doubles charge = load(sources_.charge + j);
      if constexpr (Last) charge = first_lanes(charge, sources_.count - j);
      const Doubles inverse = step.square[u] > 0 ? step.inverse[u] : Doubles{};
      Doubles potential = charge * inverse;
      Doubles slope = potential * inverse;
      lanes.note(0, potential);
      lanes.note(1, slope);
      if constexpr (Periodic) {
        const auto is_near = variable[u] < 1;
        const Doubles at_cutoff = charge * per_cutoff;
        const Doubles share = step.square[u] * inverse * per_cutoff;
        potential = is_near ? potential - at_cutoff * screen[0][u] : Doubles{};
        slope = is_near ? slope - (at_cutoff * per_cutoff) * (share * screen[1][u]) : Doubles{};
      }
      parts[0] += potential;
      ROOFBEAM_UNROLL
      for (int axis = 0; axis < 3; ++axis) parts[1 + axis] += slope * (step.apart[axis][u] * inverse);
      if constexpr (!Last) separate(first + reference_step, u, step);
    }
    ROOFBEAM_UNROLL
    for (int which = 0; which < 4; ++which) lanes.add(which, parts[which]);
  }

  Position at_;
  Points sources_;
  Screening screening_;
  double per_period_;
};

inline void sum_reference(const Position& target, const Points& sources, const Screening* screening,
                          ReferenceSum& sum) {
  if (screening == nullptr) {
    ReferenceSummer<false>(target, sources, {}).add_to(sum);
  } else {
    ReferenceSummer<true>(target, sources, *screening).add_to(sum);
  }
}

}  // namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
