#pragma once

// The field of a local expansion, at one point or at a vector of them.

#include <array>

#include "common/simd/target.hpp"
#include "miniapps/fmm/plan/operators/recurrence.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fmm::ROOFBEAM_TARGET {

template <class Value>
struct PointsInFrame {
  Value x, y, z, square;
};

/// For each step of the recurrence with this m, three pairs of factors for the cosine and the sine: in the
/// expansion, in its derivative along z, and in that by x² + y².
ROOFBEAM_INLINE void spread_coefficients(const double* local, const Recurrence recurrence, Index m,
                                         double* factors) {
  const Index first = m * (2 * recurrence.degree + 3 - m) / 2;
  for (Index n = m; n <= recurrence.degree; ++n) {
    const HarmonicStep& step = recurrence.steps[first + n - m];
    const std::array multiples{1.0, step.along_z, step.across_z};
    double* const to = factors + 6 * (first + n - m);
    ROOFBEAM_UNROLL
    for (Index pair = 0; pair < 3; ++pair) {
      const Index its_n = pair > 0 ? n + 1 : n;
      const Index its_m = pair > 1 ? m - 1 : m;
      const bool exists = its_m >= 0 && its_n <= recurrence.degree;
      to[2 * pair] = exists ? multiples[pair] * local[cosine_index(its_n, its_m)] : 0;
      to[2 * pair + 1] = exists && its_m > 0 ? multiples[pair] * local[cosine_index(its_n, its_m) + 1] : 0;
    }
  }
}

/// The potential and its gradient.
template <class Value>
ROOFBEAM_INLINE std::array<Value, 4> field_at(const PointsInFrame<Value>& at, const Recurrence recurrence,
                                              const double* factors) {
  std::array<Value, 4> field{};
  Value across{};
  Value cosine = Value{} + 1.0;
  Value sine{};
  Value last_cosine{};
  Value last_sine{};
  const HarmonicStep* step = recurrence.steps;
  for (int m = 0; m <= recurrence.degree; ++m) {
    std::array<Value, 6> sums{};
    Value before{};
    Value now = Value{} + 1.0;
    for (int n = m; n <= recurrence.degree; ++n, ++step, factors += 6) {
      ROOFBEAM_UNROLL
      for (int i = 0; i < 6; ++i) sums[i] += now * factors[i];
      const Value older = step->previous * at.square * before;
      before = now;
      now = at.z * now - older;
    }
    const auto order = static_cast<double>(m);
    field[0] += sums[0] * cosine + sums[1] * sine;
    field[1] += order * (sums[0] * last_cosine + sums[1] * last_sine);
    field[2] += order * (sums[1] * last_cosine - sums[0] * last_sine);
    field[3] += sums[2] * cosine + sums[3] * sine;
    across += sums[4] * last_cosine + sums[5] * last_sine;
    last_cosine = cosine;
    last_sine = sine;
    cosine = last_cosine * at.x - last_sine * at.y;
    sine = last_sine * at.x + last_cosine * at.y;
  }
  field[1] += 2 * across * at.x;
  field[2] += 2 * across * at.y;
  return field;
}

}  // namespace roofbeam::fmm::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
