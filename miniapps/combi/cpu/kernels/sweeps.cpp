#include <ranges>

#include "miniapps/combi/cpu/kernels/kernels.hpp"
#include "miniapps/combi/cpu/kernels/regular_rows.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::combi::cpu::ROOFBEAM_TARGET {
namespace {

/// A call of a kernel.
struct SweepCall : Sweep {
  std::span<const double> ahead;
  double coefficient = 1;
};

/// How far a call of a kernel has come, in values.
struct SweepTally {
  Index in_rows = 0;
  Index with_parents = 0;  ///< Once for each axis.
  Index in_sparse_grid = 0;
};

ROOFBEAM_INLINE RowAt begin_row(const SweepCall& sweep, double* values, SlicePlace place, SweepTally& tally) {
  const Index before =
      std::exchange(tally.in_rows, tally.in_rows + std::ssize(sweep.row.points) * sweep.row.run);
  return {values, &sweep.subspaces[place.subspace * sweep.row.subspace_sizes.size()], place.row,
          tally.in_rows <= std::ssize(sweep.ahead) ? sweep.ahead.data() + before : values};
}

ROOFBEAM_INLINE bool takes_regular_way(const GridRow& shape, const RowAt& row) {
  return shape.is_regular && row.subspaces[shape.subspace_sizes.size() - 2].values != nullptr;
}

/// Of a regular row's pieces.
ROOFBEAM_INLINE void count_pieces(const GridRow& shape, const RowAt& row, SweepTally& tally) {
  const std::span sizes = shape.subspace_sizes;
  const Index beyond = levels_beyond_pieces(shape);
  const Index with_parents = 2 * sizes.back() - sizes[beyond > 0 ? beyond : 1];
  tally.with_parents += with_parents;
  tally.in_sparse_grid += with_parents + (beyond > 0 ? 0 : sizes[0]) -
                          (row.subspaces[sizes.size() - 1].values == nullptr ? sizes.back() : 0);
}

/// Some points of a row that lie in one subspace, and so all have parents or none.
struct ListedPoints {
  std::span<const Visit> points;
  double* row;
  Index run;
  const double* ahead;
};

template <Index Width, bool Keeps, bool HasParents>
ROOFBEAM_INLINE void add_to_sparse_grid(const ListedPoints& listed, double coefficient, double* to) {
  const Index run = Width == 1 ? 1 : listed.run;
  Index done = 0;
  for (const Visit& point : listed.points) {
    RunTerms terms = with_parents(listed.row, point, run, -0.5);
    terms.scale = coefficient;
    mix<Width, Keeps, HasParents>(to + done, terms, run, listed.ahead + done);
    done += run;
  }
}

template <Index Width, bool HasParents>
ROOFBEAM_INLINE void take_from_sparse_grid(const ListedPoints& listed, const double* from) {
  const Index run = Width == 1 ? 1 : listed.run;
  Index done = 0;
  for (const Visit& point : listed.points) {
    RunTerms terms = with_parents(listed.row, point, run, 0.5);
    terms.at = from + done;
    mix<Width, false, HasParents>(listed.row + point.at * run, terms, run, listed.ahead + done);
    done += run;
  }
}

template <Index Width>
ROOFBEAM_INLINE void add_parents_in_grid(const ListedPoints& listed, double factor) {
  const Index run = Width == 1 ? 1 : listed.run;
  Index done = 0;
  for (const Visit& point : listed.points) {
    mix<Width, false, true>(listed.row + point.at * run, with_parents(listed.row, point, run, factor), run,
                            listed.ahead + done);
    done += run;
  }
}

/// The first so many subspaces of a row, whose runs have at least `Width` values, or with 1 just that.
template <Index Width>
ROOFBEAM_INLINE void hierarchize_listed(const SweepCall& sweep, const RowAt& row, Index subspaces,
                                        SweepTally& tally) {
  const GridRow& shape = sweep.row;
  Index first = 0;
  for (const Index size : shape.subspace_sizes.first(subspaces)) first += size;
  for (Index subspace = subspaces - 1; subspace >= 0; --subspace) {
    const Index size = shape.subspace_sizes[subspace];
    first -= size;
    const ListedPoints listed{shape.points.subspan(first, size), row.values, shape.run,
                              row.ahead + first * shape.run};
    const bool has_parents = size > 0 && listed.points.front().level > 0;
    const auto [sparse, is_first] = row.subspaces[subspace];
    tally.with_parents += has_parents ? size * shape.run : 0;
    if (sparse == nullptr) {
      if (has_parents) add_parents_in_grid<Width>(listed, -0.5);
      continue;
    }
    tally.in_sparse_grid += size * shape.run;
    double* to = sparse + row.place * size * shape.run;
    if (has_parents) {
      is_first ? add_to_sparse_grid<Width, false, true>(listed, sweep.coefficient, to)
               : add_to_sparse_grid<Width, true, true>(listed, sweep.coefficient, to);
    } else {
      is_first ? add_to_sparse_grid<Width, false, false>(listed, sweep.coefficient, to)
               : add_to_sparse_grid<Width, true, false>(listed, sweep.coefficient, to);
    }
  }
}

template <Index Width>
ROOFBEAM_INLINE void dehierarchize_listed(const GridRow& shape, const RowAt& row, Index subspaces,
                                          SweepTally& tally) {
  for (Index subspace = 0, first = 0; subspace < subspaces; first += shape.subspace_sizes[subspace++]) {
    const Index size = shape.subspace_sizes[subspace];
    const ListedPoints listed{shape.points.subspan(first, size), row.values, shape.run,
                              row.ahead + first * shape.run};
    const bool has_parents = size > 0 && listed.points.front().level > 0;
    const double* sparse = row.subspaces[subspace].values;
    tally.with_parents += has_parents ? size * shape.run : 0;
    if (sparse == nullptr) {
      if (has_parents) add_parents_in_grid<Width>(listed, 0.5);
      continue;
    }
    tally.in_sparse_grid += size * shape.run;
    const double* from = sparse + row.place * size * shape.run;
    has_parents ? take_from_sparse_grid<Width, true>(listed, from)
                : take_from_sparse_grid<Width, false>(listed, from);
  }
}

/// Along the further axes of a row, in place, and in the order that layers would have.
template <bool Hierarchizes>
void transform_across(const GridRow& shape, double* row, SweepTally& tally) {
  for (std::size_t turn = 0; turn < shape.across.size(); ++turn) {
    const auto [children, stride] = shape.across[Hierarchizes ? shape.across.size() - 1 - turn : turn];
    const Index count = std::ssize(children);
    for (Index i = 0; i < count; ++i)
      add_parents(row, children[Hierarchizes ? count - 1 - i : i], stride, Hierarchizes ? -0.5 : 0.5);
    tally.with_parents += count * stride;
  }
}

template <Index Width>
ROOFBEAM_INLINE void hierarchize_row(const SweepCall& sweep, const RowAt& row, SweepTally& tally) {
  const GridRow& shape = sweep.row;
  Index listed = std::ssize(shape.subspace_sizes);
  if (Width == 1 && takes_regular_way(shape, row)) {
    hierarchize_regular(shape, row, sweep.coefficient);
    count_pieces(shape, row, tally);
    listed = levels_beyond_pieces(shape);
  }
  if (!shape.across.empty()) transform_across<true>(shape, row.values, tally);
  if (listed > 0) hierarchize_listed<Width>(sweep, row, listed, tally);
}

template <Index Width>
ROOFBEAM_INLINE void dehierarchize_row(const GridRow& shape, const RowAt& row, SweepTally& tally) {
  const bool is_regular = Width == 1 && takes_regular_way(shape, row);
  dehierarchize_listed<Width>(
      shape, row, is_regular ? levels_beyond_pieces(shape) : std::ssize(shape.subspace_sizes), tally);
  if (is_regular) {
    dehierarchize_regular(shape, row);
    count_pieces(shape, row, tally);
  }
  if (!shape.across.empty()) transform_across<false>(shape, row.values, tally);
}

/// A slice's parents come after it, so they are still as they were along the inner layers too.
template <Index Width>
void hierarchize_layer(const SweepCall& sweep, std::size_t depth, std::span<const Visit> visits,
                       double* slices, SlicePlace outer, SweepTally& tally, bool* is_finite,
                       bool have_parents = true) {
  const Layer& layer = sweep.layers[depth];
  for (const Visit& point : visits) {
    if (point.level > 0 && have_parents) {
      add_parents(slices, point, layer.stride, -0.5);
      tally.with_parents += layer.stride;
    }
    double* slice = slices + point.at * layer.stride;
    // Every coarser slice is a parent of one of the finest, which now has taken in its values.
    if (is_finite != nullptr && point.level + 1 == std::ssize(layer.level_sizes) &&
        !are_finite(slice, layer.stride))
      *is_finite = false;
    const SlicePlace place = outer.inside(layer, point);
    if (depth == 0) {
      hierarchize_row<Width>(sweep, begin_row(sweep, slice, place, tally), tally);
    } else {
      hierarchize_layer<Width>(sweep, depth - 1, sweep.layers[depth - 1].visits, slice, place, tally,
                               nullptr);
    }
  }
}

template <Index Width>
void dehierarchize_layer(const SweepCall& sweep, std::size_t depth, std::span<const Visit> visits,
                         double* slices, SlicePlace outer, SweepTally& tally, bool have_parents = true) {
  const Layer& layer = sweep.layers[depth];
  for (const Visit& point : std::views::reverse(visits)) {
    double* slice = slices + point.at * layer.stride;
    const SlicePlace place = outer.inside(layer, point);
    if (depth == 0) {
      dehierarchize_row<Width>(sweep.row, begin_row(sweep, slice, place, tally), tally);
    } else {
      dehierarchize_layer<Width>(sweep, depth - 1, sweep.layers[depth - 1].visits, slice, place, tally);
    }
    if (point.level > 0 && have_parents) {
      add_parents(slices, point, layer.stride, 0.5);
      tally.with_parents += layer.stride;
    }
  }
}

constexpr Index parent_flops = 3;
constexpr Index sum_flops = 2;
/// A value is read and written.
constexpr Index update_words = 2;

/// These two take the widest vectors that a run fills.
template <Index Width = lanes>
SweepCounts hierarchize(const Sweep& sweep, const Slices& slices, std::span<const double> ahead,
                        double coefficient, bool* is_finite) {
  if constexpr (Width > 1) {
    if (sweep.row.run < Width) return hierarchize<Width / 2>(sweep, slices, ahead, coefficient, is_finite);
  }
  SweepTally tally;
  hierarchize_layer<Width>({sweep, ahead, coefficient}, slices.layer, slices.visits, slices.values,
                           slices.place, tally, is_finite, slices.have_parents);
  return {parent_flops * tally.with_parents + sum_flops * tally.in_sparse_grid,
          update_words * (tally.in_rows + tally.in_sparse_grid)};
}

template <Index Width = lanes>
SweepCounts dehierarchize(const Sweep& sweep, const Slices& slices, std::span<const double> ahead) {
  if constexpr (Width > 1) {
    if (sweep.row.run < Width) return dehierarchize<Width / 2>(sweep, slices, ahead);
  }
  SweepTally tally;
  dehierarchize_layer<Width>({sweep, ahead}, slices.layer, slices.visits, slices.values, slices.place, tally,
                             slices.have_parents);
  return {parent_flops * tally.with_parents, update_words * tally.in_rows + tally.in_sparse_grid};
}

SweepCounts take_in_parents(const RunWithParents& run, double factor, const RunWithParents& next) {
  constexpr Index values_ahead = 256;
  const RunTerms terms{1, run.at, factor, run.left, run.right};
  const Index lead = std::min(values_ahead, run.size);
  Index i = 0;
  for (; i + lanes <= run.size; i += lanes) {
    const bool is_ending = i + lead >= run.size;
    const RunWithParents& coming = is_ending ? next : run;
    if (const Index place = i + lead - (is_ending ? run.size : 0); place < coming.size) {
      for (const double* values : {static_cast<const double*>(coming.at), coming.left, coming.right})
        prefetch(values + place);
    }
    store_narrow(run.at + i, mixed<lanes, false, true>(nullptr, terms, i));
  }
  for (; i < run.size; ++i) run.at[i] = mixed<1, false, true>(nullptr, terms, i);
  return {parent_flops * run.size, update_words * run.size};
}

}  // namespace

Kernels kernels() { return {hierarchize<lanes>, dehierarchize<lanes>, take_in_parents}; }

}  // namespace roofbeam::combi::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
