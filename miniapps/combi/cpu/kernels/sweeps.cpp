#include <ranges>

#include "miniapps/combi/cpu/kernels/kernels.hpp"
#include "miniapps/combi/cpu/kernels/regular_rows.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::combi::cpu::ROOFBEAM_TARGET {
namespace {

/// A value is read and written.
constexpr Index update_words = 2;

/// One level of a row, into a run of the sparse grid. With `Single`, each point is one value.
template <bool Keeps, bool HasParents, bool Single>
ROOFBEAM_INLINE void add_level(const double* row, std::span<const Visit> points, Index given_run,
                               double coefficient, double* to) {
  const Index run = Single ? 1 : given_run;
  for (const Visit& point : points) {
    mix<Keeps, HasParents>(to, coefficient, row + point.at * run, -coefficient / 2, row + point.left * run,
                           row + point.right * run, run);
    to += run;
  }
}

template <bool HasParents, bool Single>
ROOFBEAM_INLINE void take_level(double* row, std::span<const Visit> points, Index given_run,
                                const double* from) {
  const Index run = Single ? 1 : given_run;
  for (const Visit& point : points) {
    mix<false, HasParents>(row + point.at * run, 1, from, 0.5, row + point.left * run,
                           row + point.right * run, run);
    from += run;
  }
}

ROOFBEAM_INLINE void add_parents(double* slices, const Visit& point, Index stride, double factor) {
  double* slice = slices + point.at * stride;
  mix<false, true>(slice, 1, slice, factor, slices + point.left * stride, slices + point.right * stride,
                   stride);
}

/// The slices that the outer layers have chosen: their levels, and their place among those levels' points.
struct Place {
  Index subspace = 0;
  Index row = 0;
  Index ahead = 0;  ///< To the same place in the outermost slice that comes next.

  Place inside(const Layer& layer, const Visit& point) const {
    return {subspace * std::ssize(layer.level_sizes) + point.level,
            row * layer.level_sizes[point.level] + point.number, ahead};
  }
};

template <bool Keeps, bool Single>
ROOFBEAM_INLINE void add_to_sparse_grid(const Layer& layer, Index level, std::span<const Visit> points,
                                        const double* row, double coefficient, double* to) {
  if (layer.level_sizes.size() == 1) {
    mix<Keeps, false>(to, coefficient, row, 0, row, row, std::ssize(points) * layer.stride);
  } else if (level == 0) {
    add_level<Keeps, false, Single>(row, points, layer.stride, coefficient, to);
  } else {
    add_level<Keeps, true, Single>(row, points, layer.stride, coefficient, to);
  }
}

template <bool Single>
ROOFBEAM_INLINE SweepCounts hierarchize_row(const Sweep& sweep, double* row, Place place) {
  const Layer& layer = sweep.layers.front();
  const Index levels = std::ssize(layer.level_sizes);
  if (const Surpluses* subspaces = &sweep.subspaces[place.subspace * levels];
      Single && layer.is_regular && subspaces[levels - 1].values != nullptr) {
    hierarchize_regular(layer, row, subspaces, place.row, sweep.coefficient);
    return {(parent_flops + sum_flops) * std::ssize(layer.visits) - parent_flops * layer.level_sizes[0],
            2 * update_words * std::ssize(layer.visits)};
  }
  SweepCounts effort;
  std::size_t first = layer.visits.size();
  for (Index level = levels - 1; level >= 0; --level) {
    const auto points = layer.visits.subspan(first -= layer.level_sizes[level], layer.level_sizes[level]);
    const Index values = std::ssize(points) * layer.stride;
    const auto [sparse, is_first] = sweep.subspaces[place.subspace * levels + level];
    effort += {level > 0 ? parent_flops * values : 0, update_words * values};
    if (sparse != nullptr) effort += {sum_flops * values, update_words * values};
    if (sparse == nullptr) {
      for (const Visit& point : points.first(level > 0 ? points.size() : 0))
        add_parents(row, point, Single ? 1 : layer.stride, -0.5);
    } else if (is_first) {
      add_to_sparse_grid<false, Single>(layer, level, points, row, sweep.coefficient,
                                        sparse + place.row * values);
    } else {
      add_to_sparse_grid<true, Single>(layer, level, points, row, sweep.coefficient,
                                       sparse + place.row * values);
    }
  }
  return effort;
}

template <bool Single>
ROOFBEAM_INLINE SweepCounts dehierarchize_row(const Sweep& sweep, double* row, Place place) {
  const Layer& layer = sweep.layers.front();
  const Index levels = std::ssize(layer.level_sizes);
  const Index flops = parent_flops * (std::ssize(layer.visits) - layer.level_sizes[0]) * layer.stride;
  if (const Surpluses* subspaces = &sweep.subspaces[place.subspace * levels];
      Single && layer.is_regular && subspaces[levels - 1].values != nullptr) {
    dehierarchize_regular(layer, row, subspaces, place.row);
    return {flops, (update_words + 1) * std::ssize(layer.visits)};
  }
  SweepCounts effort{flops};
  for (Index level = 0, first = 0; level < levels; first += layer.level_sizes[level++]) {
    const auto points = layer.visits.subspan(first, layer.level_sizes[level]);
    const Index values = std::ssize(points) * layer.stride;
    const double* sparse = sweep.subspaces[place.subspace * levels + level].values;
    effort.words += (update_words + (sparse != nullptr ? 1 : 0)) * values;
    if (sparse == nullptr) {
      for (const Visit& point : points.first(level > 0 ? points.size() : 0))
        add_parents(row, point, Single ? 1 : layer.stride, 0.5);
    } else if (levels == 1) {
      mix<false, false>(row, 1, sparse + place.row * values, 0, row, row, values);
    } else if (level == 0) {
      take_level<false, Single>(row, points, layer.stride, sparse + place.row * values);
    } else {
      take_level<true, Single>(row, points, layer.stride, sparse + place.row * values);
    }
  }
  return effort;
}

/// On the way back, rows are first touched in an order that the CPU cannot foresee. It does well on long ones
/// by itself.
ROOFBEAM_INLINE void prefetch_row(const double* row, Index length) {
  constexpr Index longest = 520;
  for (Index i = 0; length <= longest && i < length; i += cache_line_doubles)
    simd::ROOFBEAM_TARGET::prefetch(row + i);
}

/// Zero times a value is zero if that is finite.
ROOFBEAM_INLINE bool are_finite(const double* values, Index count) {
  double zero = 0;
  Index i = 0;
  if (count >= lanes) {
    Vector zeros = 0.0 * load(values + count - lanes);
    for (; i + 2 * lanes <= count; i += 2 * lanes)
      zeros += 0.0 * load(values + i) + 0.0 * load(values + i + lanes);
    if (i + lanes <= count) zeros += 0.0 * load(values + i);
    for (Index lane = 0; lane < lanes; ++lane) zero += zeros[lane];
    return zero == 0;
  }
  for (; i < count; ++i) zero += 0 * values[i];
  return zero == 0;
}

/// A slice's parents come after it, so they are still as they were along the inner layers too.
template <bool Single, bool Checks = false>
SweepCounts hierarchize_layer(const Sweep& sweep, std::size_t depth, std::span<const Visit> visits,
                              double* slices, Place outer, bool* is_finite = nullptr) {
  const Layer& layer = sweep.layers[depth];
  SweepCounts effort;
  for (const Visit& point : visits) {
    if (point.level > 0) {
      add_parents(slices, point, layer.stride, -0.5);
      effort.flops += parent_flops * layer.stride;
    }
    double* slice = slices + point.at * layer.stride;
    // Every coarser slice is a parent of one of the finest, which now has taken in its values.
    if (Checks && point.level + 1 == std::ssize(layer.level_sizes) && !are_finite(slice, layer.stride))
      *is_finite = false;
    const Place place = outer.inside(layer, point);
    effort += depth == 1
                  ? hierarchize_row<Single>(sweep, slice, place)
                  : hierarchize_layer<Single>(sweep, depth - 1, sweep.layers[depth - 1].visits, slice, place);
  }
  return effort;
}

template <bool Single>
SweepCounts dehierarchize_layer(const Sweep& sweep, std::size_t depth, std::span<const Visit> visits,
                                double* slices, Place outer) {
  const Layer& layer = sweep.layers[depth];
  SweepCounts effort;
  for (const Visit& point : std::views::reverse(visits)) {
    double* slice = slices + point.at * layer.stride;
    if (depth + 1 == sweep.layers.size())
      outer.ahead = &point == &visits.front() ? 0 : ((&point - 1)->at - point.at) * layer.stride;
    const Place place = outer.inside(layer, point);
    if (depth == 1) prefetch_row(slice + place.ahead, layer.stride);
    effort += depth == 1 ? dehierarchize_row<Single>(sweep, slice, place)
                         : dehierarchize_layer<Single>(sweep, depth - 1, sweep.layers[depth - 1].visits,
                                                       slice, place);
    if (point.level > 0) {
      add_parents(slices, point, layer.stride, 0.5);
      effort.flops += parent_flops * layer.stride;
    }
  }
  return effort;
}

SweepCounts hierarchize(const Sweep& sweep, std::span<const Visit> slices, bool* is_finite) {
  const bool is_single = sweep.layers.front().stride == 1;
  const auto plain = is_single ? hierarchize_layer<true> : hierarchize_layer<false>;
  const auto checking = is_single ? hierarchize_layer<true, true> : hierarchize_layer<false, true>;
  return (is_finite == nullptr ? plain : checking)(sweep, sweep.layers.size() - 1, slices, sweep.values, {},
                                                   is_finite);
}

SweepCounts dehierarchize(const Sweep& sweep, std::span<const Visit> slices) {
  const auto transform =
      sweep.layers.front().stride == 1 ? dehierarchize_layer<true> : dehierarchize_layer<false>;
  return transform(sweep, sweep.layers.size() - 1, slices, sweep.values, {});
}

}  // namespace

Kernels kernels() { return {hierarchize, dehierarchize}; }

}  // namespace roofbeam::combi::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
