#pragma once

// Between points and expansions in solid harmonics, with a point in each lane. One recurrence serves the
// cosine and the sine harmonics, and in L2P their derivatives too.

#include "miniapps/fmm/arithmetic/local_field.hpp"
#include "miniapps/fmm/cpu/kernels/pairs.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET {

using namespace fmm::ROOFBEAM_TARGET;

/// Lanes past the last point are at the centre.
ROOFBEAM_INLINE PointsInFrame<Doubles> points_in_frame(const Points& points, const Frame& frame,
                                                       Index first) {
  const Doubles x = first_lanes(in_frame(points, frame, 0, first), points.count - first);
  const Doubles y = first_lanes(in_frame(points, frame, 1, first), points.count - first);
  const Doubles z = first_lanes(in_frame(points, frame, 2, first), points.count - first);
  return {x, y, z, x * x + y * y + z * z};
}

/// Two vectors of points at once hide the latency of the recurrence.
ROOFBEAM_INLINE void add_moments(const Points& sources, Index first, const Frame& frame,
                                 const Recurrence recurrence, double* moments) {
  std::array<PointsInFrame<Doubles>, 2> at{};
  std::array<Doubles, 2> cosine{};
  std::array<Doubles, 2> sine{};
  ROOFBEAM_UNROLL
  for (int u = 0; u < 2; ++u) {
    const Index start = first + u * double_lanes;
    at[u] = points_in_frame(sources, frame, start);
    cosine[u] = first_lanes(load(sources.charge + start), sources.count - start);
  }
  const HarmonicStep* step = recurrence.steps;
  for (int m = 0; m <= recurrence.degree; ++m) {
    std::array<Doubles, 2> before{};
    std::array<Doubles, 2> now{splat(1.0), splat(1.0)};
    for (int n = m; n <= recurrence.degree; ++n, ++step, moments += 2 * double_lanes) {
      const double previous = step->previous;
      store(moments, load(moments) + now[0] * cosine[0] + now[1] * cosine[1]);
      store(moments + double_lanes, load(moments + double_lanes) + now[0] * sine[0] + now[1] * sine[1]);
      ROOFBEAM_UNROLL
      for (int u = 0; u < 2; ++u) {
        const Doubles older = previous * at[u].square * before[u];
        before[u] = now[u];
        now[u] = at[u].z * now[u] - older;
      }
    }
    ROOFBEAM_UNROLL
    for (int u = 0; u < 2; ++u) {
      const Doubles turned = cosine[u] * at[u].x - sine[u] * at[u].y;
      sine[u] = sine[u] * at[u].x + cosine[u] * at[u].y;
      cosine[u] = turned;
    }
  }
}

inline void p2m(const Points& sources, const Frame& frame, const Recurrence& recurrence, double* scratch,
                double* moments) {
  const Index degree = recurrence.degree;
  std::fill_n(scratch, (degree + 1) * (degree + 2) * double_lanes, 0);
  for (Index first = 0; first < sources.count; first += 2 * double_lanes)
    add_moments(sources, first, frame, recurrence, scratch);
  for (Index m = 0; m <= degree; ++m) {
    for (Index n = m; n <= degree; ++n, scratch += 2 * double_lanes) {
      moments[cosine_index(n, m)] = sum_of_lanes<double>(load(scratch));
      if (m > 0) moments[cosine_index(n, m) + 1] = sum_of_lanes<double>(load(scratch + double_lanes));
    }
  }
}

inline void l2p(const double* local, const Frame& frame, const Recurrence& recurrence, double* scratch,
                const Points& targets, const Sums& sums) {
  for (Index m = 0; m <= recurrence.degree; ++m) spread_coefficients(local, recurrence, m, scratch);
  for (Index first = 0; first < targets.count; first += double_lanes) {
    const auto field = field_at(points_in_frame(targets, frame, first), recurrence, scratch);
    for (int which = 0; which < 4; ++which) {
      const Doubles value = field[which] * frame.scale * (which == 0 ? 1 : frame.scale);
      double* sum = sums[which] + first;
      if (first + double_lanes <= targets.count) {
        store(sum, load(sum) + value);
      } else {
        for (Index lane = 0; first + lane < targets.count; ++lane) sum[lane] += value[lane];
      }
    }
  }
}

}  // namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
