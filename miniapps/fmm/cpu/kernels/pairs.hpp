#pragma once

// Sums over pairs of points. A leaf's neighbours are gathered into one long row, so vectors are always full,
// and a mutual sum finds each distance once for both points.
//
// Floats alone would lose the distance between close points. So coordinates are 32-bit integers, whose
// differences are exact, and the rare pairs that even these cannot resolve are left to the caller.

#include <algorithm>
#include <bit>

#include "miniapps/fmm/cpu/kernels/kernels.hpp"
#include "miniapps/fmm/cpu/kernels/lanes.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET {

ROOFBEAM_INLINE Doubles in_frame(const Points& points, const Frame& frame, int axis, Index first) {
  return ((load(points.at[axis] + first) - frame.centre.high[axis]) - frame.centre.low[axis]) * frame.scale;
}

template <Arithmetic Kind>
struct Pairs {
  static constexpr bool single = Kind == Arithmetic::single;
  using Real = std::conditional_t<single, float, double>;
  using Coordinate = std::conditional_t<single, std::int32_t, double>;
  using Reals = Vector<Real>;
  static constexpr Index lanes = lanes_of<Real>;
  /// Sources are taken this many at a time, which the first-level cache holds.
  static constexpr Index most_sources = 20'480 / (8 * sizeof(Real));
  /// Keeps a charge over the cube of a distance within the range of floats.
  static constexpr double charge_gain = 0x1p50;
  static constexpr double inverse_gain = single ? 2 : 1;

  static Coordinate* coordinates(const PointTile& tile, int axis) {
    return reinterpret_cast<Coordinate*>(tile.rows + axis * tile.row_bytes);
  }
  static Real* charges(const PointTile& tile) {
    return reinterpret_cast<Real*>(tile.rows + 3 * tile.row_bytes);
  }
  static Real* sums(const PointTile& tile, int which) {
    return reinterpret_cast<Real*>(tile.rows + (4 + which) * tile.row_bytes);
  }

  static void gather(const Points& given, const Frame& given_frame, PointTile& tile) {
    // Copies, which the stores cannot alias.
    const Points points = given;
    const Frame frame = given_frame;
    const PointTile to = tile;
    for (Index i = 0; i < points.count; i += double_lanes) {
      ROOFBEAM_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        store(coordinates(to, axis) + to.count + i,
              __builtin_convertvector(in_frame(points, frame, axis, i), Vector<Coordinate, double_lanes>));
      }
      const Doubles charge = points.charge == nullptr ? Doubles{} : load(points.charge + i) * charge_gain;
      store(charges(to) + to.count + i, __builtin_convertvector(charge, Vector<Real, double_lanes>));
    }
    tile.count += points.count;
  }

  /// `inverse_gain` over the root, from an estimate of 12 bits. An estimate of zero gives zero.
  ROOFBEAM_INLINE static Reals refine(Reals square, Reals estimate) {
    const Reals root = square * estimate;
    if constexpr (single) {
      return estimate * (3 - root * estimate);
    } else {
      const Reals miss = 1 - root * estimate;
      Reals series = splat(0.375);
      if constexpr (Kind == Arithmetic::full_double) series += miss * (0.3125 + miss * 0.2734375);
      return estimate + (estimate * miss) * (0.5 + miss * series);
    }
  }

  using Place = std::array<Vector<Coordinate>, 3>;

  ROOFBEAM_INLINE static Reals separation(const PointTile& sources, Index j, const Place& at, int axis) {
    return __builtin_convertvector(load(coordinates(sources, axis) + j) - at[axis], Reals);
  }

  ROOFBEAM_INLINE static Reals square_distance(const PointTile& sources, Index j, const Place& at) {
    const std::array apart{separation(sources, j, at, 0), separation(sources, j, at, 1),
                           separation(sources, j, at, 2)};
    return apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2];
  }

  ROOFBEAM_INLINE static Place place_of(const PointTile& targets, Index target) {
    Place at{};
    ROOFBEAM_UNROLL
    for (int axis = 0; axis < 3; ++axis) at[axis] = splat(coordinates(targets, axis)[target]);
    return at;
  }

  using Inverses = std::array<Reals, most_sources / lanes + 1>;

  /// The inverse distances from one target, and zero for close pairs, which go to the caller. The chain from
  /// coordinates to sums is longer than a CPU looks ahead, so it ends here, and three vectors are at
  /// different stages of it at once.
  ROOFBEAM_INLINE static void invert_distances(const PointTile targets, Index target, const PointTile sources,
                                               Range part, Reals limit, Inverses& inverses,
                                               ClosePairs& close) {
    struct Close {
      Index first;
      unsigned lanes;
    };
    std::array<Close, std::tuple_size_v<Inverses>> noted;
    Close* end = noted.data();
    Reals* inverse = inverses.data();
    const Place at = place_of(targets, target);
    Reals square = square_distance(sources, part.begin, at);
    Reals estimate = estimate_rsqrt(square);
    Reals next_square = square_distance(sources, part.begin + lanes, at);
    for (Index j = part.begin; j < part.end; j += lanes) {
      if (const unsigned near = lanes_below(square, limit); near != 0) [[unlikely]] {
        *end++ = {j, near};
        estimate = square < limit ? Reals{} : estimate;
      }
      *inverse++ = refine(square, estimate);
      square = next_square;
      estimate = estimate_rsqrt(square);
      next_square = square_distance(sources, j + 2 * lanes, at);
    }
    for (const Close* each = noted.data(); each != end; ++each) {
      for (unsigned bits = each->lanes; bits != 0; bits &= bits - 1) {
        const Index source = each->first + std::countr_zero(bits);
        if (source < sources.count) close.add(target, source);
      }
    }
  }

  /// Targets that go together share the loads and stores of the sources' sums.
  template <bool Mutual, Index Targets>
  ROOFBEAM_INLINE static void sum_rows(const PointTile targets, Index first, const PointTile sources,
                                       Range part, Reals limit, ClosePairs& close) {
    std::array<Inverses, Targets> inverses;
    std::array<Place, Targets> at;
    std::array<Reals, Targets> own_charge;
    for (Index t = 0; t < Targets; ++t)
      invert_distances(targets, first + t, sources, part, limit, inverses[t], close);
    ROOFBEAM_UNROLL
    for (Index t = 0; t < Targets; ++t) {
      at[t] = place_of(targets, first + t);
      own_charge[t] = splat(charges(targets)[first + t]);
    }
    std::array<std::array<Reals, 4>, Targets> total{};
    for (Index j = part.begin, vector = 0; j < part.end; j += lanes, ++vector) {
      const Reals charge = load(charges(sources) + j);
      std::array<Reals, Targets> pull;
      std::array<Reals, Targets> push;
      Reals theirs = Mutual ? load(sums(sources, 0) + j) : Reals{};
      ROOFBEAM_UNROLL
      for (Index t = 0; t < Targets; ++t) {
        const Reals inverse = inverses[t][vector];
        const Reals cube = inverse * inverse * inverse;
        total[t][0] += charge * inverse;
        theirs += own_charge[t] * inverse;
        pull[t] = charge * cube;
        push[t] = own_charge[t] * cube;
      }
      if constexpr (Mutual) store(sums(sources, 0) + j, theirs);
      ROOFBEAM_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        if constexpr (Mutual) theirs = load(sums(sources, 1 + axis) + j);
        ROOFBEAM_UNROLL
        for (Index t = 0; t < Targets; ++t) {
          const Reals apart = separation(sources, j, at[t], axis);
          total[t][1 + axis] += pull[t] * apart;
          theirs -= push[t] * apart;
        }
        if constexpr (Mutual) store(sums(sources, 1 + axis) + j, theirs);
      }
    }
    ROOFBEAM_UNROLL
    for (Index t = 0; t < Targets; ++t) {
      ROOFBEAM_UNROLL
      for (int which = 0; which < 4; ++which)
        sums(targets, which)[first + t] += sum_of_lanes<Real>(total[t][which]);
    }
  }

  template <bool Mutual>
  static void sum_part(const PointTile& targets, const PointTile& sources, Range part, double closest,
                       ClosePairs& close) {
    const Reals limit = splat(static_cast<Real>(closest * closest));
    for (int which = 0; Mutual && which < 4; ++which)
      std::fill_n(sums(sources, which) + part.begin, part.size(), 0);
    Index target = 0;
    for (; target + 2 <= targets.count; target += 2)
      sum_rows<Mutual, 2>(targets, target, sources, part, limit, close);
    if (target < targets.count) sum_rows<Mutual, 1>(targets, target, sources, part, limit, close);
  }

  static void sum(const PointTile& targets, const PointTile& sources, bool mutual, double closest,
                  ClosePairs& close) {
    // Sources without charge fill the last vector, and those that the loop looks ahead to.
    for (int axis = 0; axis < 3; ++axis)
      std::fill_n(coordinates(sources, axis) + sources.count, 3 * lanes,
                  coordinates(sources, axis)[sources.count - 1]);
    store(charges(sources) + sources.count, Reals{});
    for (int which = 0; which < 4; ++which) std::fill_n(sums(targets, which), targets.count, 0);
    const Index parts = ceil_div(sources.count, most_sources);
    for (Index part = 0; part < parts; ++part) {
      const Range range = share_in_grains({0, round_up(sources.count, lanes)}, lanes, parts, part);
      (mutual ? sum_part<true> : sum_part<false>)(targets, sources, range, closest, close);
    }
  }

  static void scatter(const PointTile& tile, Range points, double scale, const Sums& to) {
    const double first = scale / inverse_gain / charge_gain;
    const double second = first * scale / (inverse_gain * inverse_gain);
    for (int which = 0; which < 4; ++which) {
      const Real* __restrict from = sums(tile, which) + points.begin;
      double* __restrict sum = to[which];
      const double factor = which == 0 ? first : second;
      for (Index i = 0; i < points.size(); ++i) sum[i] += factor * from[i];
    }
  }

  static PairKernels kernels() { return {gather, sum, scatter}; }
};

inline void sum_exactly(const Points& targets, const Points& sources, const Sums& sums) {
  for (Index i = 0; i < targets.count; ++i) {
    std::array<Doubles, 4> total{};
    for (Index j = 0; j < sources.count; j += double_lanes) {
      std::array<Doubles, 3> apart{};
      ROOFBEAM_UNROLL
      for (int axis = 0; axis < 3; ++axis)
        apart[axis] = first_lanes(load(sources.at[axis] + j) - targets.at[axis][i], sources.count - j);
      const Doubles square = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2];
      const Doubles inverse = square > 0 ? 1 / square_root(square) : Doubles{};
      const Doubles potential = first_lanes(load(sources.charge + j), sources.count - j) * inverse;
      total[0] += potential;
      // In this order, nothing overflows before the result does.
      ROOFBEAM_UNROLL
      for (int axis = 0; axis < 3; ++axis) total[1 + axis] += (potential * inverse) * (apart[axis] * inverse);
    }
    for (int which = 0; which < 4; ++which) sums[which][i] += sum_of_lanes<double>(total[which]);
  }
}

}  // namespace roofbeam::fmm::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
