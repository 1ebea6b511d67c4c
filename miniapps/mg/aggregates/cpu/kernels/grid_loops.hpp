#pragma once

#include "miniapps/mg/aggregates/cpu/kernels/floats.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::mg::aggregates::cpu::ROOFBEAM_TARGET {

/// A pass has more streams than a CPU follows by itself.
ROOFBEAM_INLINE void prefetch_ahead(const float* values) { __builtin_prefetch(values + 128); }

/// The six links of a chunk's cells, and the values of a field at their other ends.
struct ChunkFaces {
  ROOFBEAM_INLINE ChunkFaces(const CellGrid& grid, const Colours& field, int colour, Index first)
      : walls(grid.wall[colour].data() + first), own(field[colour].data() + first) {
    const float* const other = field[1 - colour].data() + first;
    ROOFBEAM_UNROLL
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Index stride = axis == 2 ? 1 : grid.layout.axes[axis].stride;
      const Index above = (colour + stride) >> 1;
      links[2 * axis] = grid.links[axis][colour].data() + first;
      links[2 * axis + 1] = grid.links[axis][1 - colour].data() + first + above - stride;
      ends[2 * axis] = other + above;
      ends[2 * axis + 1] = other + above - stride;
    }
  }

  /// A times the field, or zero at ghosts and padding.
  ROOFBEAM_INLINE Singles outflow(Index i) const {
    const Singles here = load(own + i);
    const Singles wall = load(walls + i);
    Singles sum = wall * here;
    ROOFBEAM_UNROLL
    for (std::size_t face = 0; face < 6; ++face) sum += load(links[face] + i) * (here - load(ends[face] + i));
    return wall >= 0 ? sum : Singles{};
  }

  /// With the walls.
  ROOFBEAM_INLINE void prefetch_links(Index i) const {
    ROOFBEAM_UNROLL
    for (std::size_t face = 0; face < 6; ++face) prefetch_ahead(links[face] + i);
    prefetch_ahead(walls + i);
  }

  const float* walls;
  float* own;
  std::array<const float*, 6> links{};
  std::array<const float*, 6> ends{};
};

/// On the way up, a region on weak links can have a huge, nearly constant z. A mean of its neighbours would
/// round differently from cell to cell, and that noise can have more energy than the constant. So a cell
/// there only adds what its own residual asks for.
template <Relaxation Kind>
void relax(const CellGrid& grid, int colour, Index first) {
  const ChunkFaces faces(grid, grid.z, colour, first);
  const float* const r = grid.r[colour].data() + first;
  for (Index i = 0; i < chunk_floats; i += float_lanes) {
    faces.prefetch_links(i);
    prefetch_ahead(r + i);
    prefetch_ahead(faces.own + i);
    prefetch_ahead(faces.ends[1] + i);
    const Singles wall = load(faces.walls + i);
    Singles diagonal = wall;
    Singles inflow = load(r + i);
    std::array<Singles, 6> links;
    ROOFBEAM_UNROLL
    for (std::size_t face = 0; face < 6; ++face) {
      diagonal += links[face] = load_once(faces.links[face] + i);
      if constexpr (Kind == Relaxation::mean || Kind == Relaxation::mean_and_step)
        inflow += links[face] * load(faces.ends[face] + i);
    }
    Singles z = Kind == Relaxation::step ? load(faces.own + i) : inflow / diagonal;
    if constexpr (Kind == Relaxation::step || Kind == Relaxation::mean_and_step) {
      Singles residual = load(r + i) - wall * z;
      ROOFBEAM_UNROLL
      for (std::size_t face = 0; face < 6; ++face) residual += links[face] * (load(faces.ends[face] + i) - z);
      z += residual / diagonal;
    }
    store_floats(faces.own + i, wall >= 0 ? z : Singles{});
  }
}

inline void find_red_residual(const CellGrid& grid, Index first) {
  const ChunkFaces faces(grid, grid.z, 0, first);
  const float* const r = grid.r[0].data() + first;
  float* const left = grid.left.data() + first;
  for (Index i = 0; i < chunk_floats; i += float_lanes) {
    faces.prefetch_links(i);
    store_floats(left + i, load(r + i) - faces.outflow(i));
  }
}

inline void correct_red(const task::RunStage& task, Index first) {
  float* const z = task.grid.z[0].data() + first;
  const std::uint32_t* const parents = task.transfer->parents.data() + first;
  const float* const coarse = task.coarse;
  const float factor = task.factor;
  for (Index i = 0; i < chunk_floats; i += float_lanes)
    store_floats(z + i, load(z + i) + factor * gather(coarse, parents + i));
}

inline Yield measure_correction(const CellGrid& grid, int colour, Index first) {
  const float* const z = grid.z[colour].data() + first;
  Singles most{};
  for (Index i = 0; i < chunk_floats; i += float_lanes) most = larger(magnitude(load(z + i)), most);
  return {.sums = {dot(z, grid.q[colour].data() + first, chunk_floats)}, .most = most_of(most)};
}

inline void turn_direction(const CellGrid& grid, float beta, Index first) {
  for (int colour = 0; colour < 2; ++colour) {
    const float* const z = grid.z[colour].data() + first;
    float* const p = grid.p[colour].data() + first;
    // A solve that failed may have left anything in p.
    for (Index i = 0; i < chunk_floats; i += float_lanes)
      store_floats(p + i, beta == 0 ? load(z + i) : load(z + i) + beta * load(p + i));
  }
}

inline Yield multiply_direction(const CellGrid& grid, Index first) {
  Yield found;
  for (int colour = 0; colour < 2; ++colour) {
    const ChunkFaces faces(grid, grid.p, colour, first);
    float* const q = grid.q[colour].data() + first;
    const float* const r = grid.r[colour].data() + first;
    for (Index i = 0; i < chunk_floats; i += float_lanes) {
      faces.prefetch_links(i);
      __builtin_prefetch(r + i);
      store_floats(q + i, faces.outflow(i));
    }
    found.sums[0] += dot(faces.own, q, chunk_floats);
    found.sums[1] += dot(faces.own, r, chunk_floats);
  }
  return found;
}

inline Yield advance(const task::Advance& task, Index first) {
  const CellGrid& grid = task.grid;
  // u and r must move by the very same step.
  const auto alpha = static_cast<float>(task.alpha);
  const Vector step = splat(double{alpha});
  double* const u = grid.u.data() + 2 * first;
  const std::array<const float*, 2> p{grid.p[0].data() + first, grid.p[1].data() + first};
  const std::array<const float*, 2> q{grid.q[0].data() + first, grid.q[1].data() + first};
  const std::array<float*, 2> r{grid.r[0].data() + first, grid.r[1].data() + first};
  std::array<Vector, 2> most{};
  for (Index i = 0; i < chunk_floats; i += float_lanes) {
    ROOFBEAM_UNROLL
    for (Index half = 0; half < 2; ++half) {
      store_floats(r[half] + i, load(r[half] + i) - alpha * load(q[half] + i));
      const Index at = i + half * lanes;
      const auto [low, high] = interleave(load_widened(p[0] + at), load_widened(p[1] + at));
      const Vector lower = load(u + 2 * at) + step * low;
      const Vector higher = load(u + 2 * at + lanes) + step * high;
      store(u + 2 * at, lower);
      store(u + 2 * at + lanes, higher);
      most[half] = larger(larger(magnitude(lower), magnitude(higher)), most[half]);
    }
  }
  return {.sums = {dot(r[0], r[0], chunk_floats) + dot(r[1], r[1], chunk_floats)},
          .most = most_of(larger(most[0], most[1]))};
}

/// A sum that keeps what each addition rounds off.
struct CarefulSums {
  ROOFBEAM_INLINE void add(Vector term) {
    // A product must not be fused into these additions, which are exact only for a rounded term.
    asm("" : "+m"(term));
    const Vector next = sum + term;
    const Vector taken = next - sum;
    lost += (sum - (next - taken)) + (term - taken);
    sum = next;
  }

  Vector sum;
  Vector lost{};
};

/// For the four faces along x and y.
ROOFBEAM_INLINE std::array<Vector, 6> couplings_across(const CellLayout& layout, const CellRun& run) {
  std::array<Vector, 6> couplings{};
  for (int face = 0; face < 4; ++face) {
    const CellAxis& axis = layout.axes[face / 2];
    couplings[face] = splat(axis.continues(run.first[face / 2], face % 2) ? axis.coupling : 0);
  }
  return couplings;
}

/// What leaves one cell enters the next to the last bit, and the sum loses nothing. Rounding could otherwise
/// outweigh all that flows through the weak links around a region.
inline Yield balance_fluxes(const task::RefreshResidual& task, const CellRun& run, double* residuals) {
  const CellGrid& grid = task.grid;
  const auto& axes = grid.layout.axes;
  const Index place = grid.layout.place(run.first);
  const double* const u = grid.u.data() + place;
  const double* const f = grid.f.data() + place;
  const double* const resistivity = grid.resistivity.data() + place;
  const std::array<Index, 6> offsets{-axes[0].stride, axes[0].stride, -axes[1].stride, axes[1].stride, -1, 1};
  std::array<Vector, 6> couplings = couplings_across(grid.layout, run);
  const CellAxis along = axes[2];
  const Vector walls = splat(axes[0].wall_at(run.first[0]) + axes[1].wall_at(run.first[1]));
  const TwoParts mean = task.mean;
  const Vector nothing = splat(-HUGE_VAL);
  Vector z{};
  for (Index lane = 0; lane < lanes; ++lane) z[lane] = real(run.first[2] + lane);
  Vector squares{};
  Vector terms{};
  Vector most = nothing;
  Vector minus_least = nothing;
  for (Index i = 0; i < run.cells; i += lanes, z += real(lanes)) {
    const std::array at_end{z == 0, z == real(along.cells - 1)};
    Vector wall = walls;
    ROOFBEAM_UNROLL
    for (int side = 0; side < 2; ++side) {
      const Vector at_border = splat(along.peers[side] != no_rank ? along.coupling : 0);
      couplings[4 + side] = at_end[side] ? at_border : splat(along.coupling);
      wall += at_end[side] ? splat(along.walls[side]) : Vector{};
    }
    const Vector here = load(u + i);
    const Vector own = load(resistivity + i);
    Vector diagonal = wall / own;
    CarefulSums balance{load(f + i), splat(-mean[1])};
    balance.add(splat(-mean[0]));
    balance.add(-diagonal * here);
    ROOFBEAM_UNROLL
    for (std::size_t face = 0; face < 6; ++face) {
      const Vector link = couplings[face] / (own + load(resistivity + i + offsets[face]));
      balance.add(link * (load(u + i + offsets[face]) - here));
      diagonal += link;
    }
    const auto is_cell = z < real(run.first[2] + run.cells);
    const Vector residual = is_cell ? balance.sum + balance.lost : Vector{};
    const Vector term = is_cell ? diagonal * here : Vector{};
    store(residuals + i, residual);
    squares += residual * residual;
    terms += term * term;
    most = larger(is_cell ? here : nothing, most);
    minus_least = larger(is_cell ? -here : nothing, minus_least);
  }
  return {{sum_of_lanes(squares), sum_of_lanes(terms)}, -most_of(minus_least), most_of(most)};
}

}  // namespace roofbeam::mg::aggregates::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
