// The tasks on the grid's doubles, which go through its cells row by row.

#include "miniapps/mg/aggregates/cpu/tasks.hpp"

namespace roofbeam::mg::aggregates::cpu {
namespace {

/// Weaker links would be lost to underflow, and the regions behind them to the cycle.
constexpr float weakest_link = 1e-30F;

using RunValues = std::array<double, longest_run + cache_line_doubles>;

/// Calls `body(run, its place)` for all cells, and sums what that yields.
template <class Body>
Yield over_runs(const Crew& crew, const CellLayout& layout, const Work& for_a_cell, const Body& body) {
  if (layout.cells() == 0) return {};
  const Index row = layout.axes[2].cells;
  const Box runs{{{0, layout.axes[0].cells}, {0, layout.axes[1].cells}, {0, ceil_div(row, longest_run)}}};
  const Index runs_in_part = 8 * longest_run / std::min(row, longest_run);
  const Index parts = ceil_div(volume(runs), runs_in_part);
  crew.yields.expect(parts);
  crew.share(layout.cells(), [&](Worker& worker) {
    const Range mine = worker.share({0, parts});
    Index cells = 0;
    for (Index part = mine.begin; part < mine.end; ++part) {
      Yield found;
      for (Index n = part * runs_in_part; n < std::min(volume(runs), (part + 1) * runs_in_part); ++n) {
        Shape first = cell_at(runs, n);
        first[2] *= longest_run;
        const CellRun run{first, std::min(longest_run, row - first[2])};
        found += body(run, layout.place(first));
        cells += run.cells;
      }
      crew.yields[part] = found;
    }
    crew.yields.fold(mine);
    worker.count(cells * for_a_cell);
  });
  return crew.yields.total();
}

/// A run in a caller's array.
template <class Value>
struct CallersRun {
  CallersRun(Value* array, const CellLayout& layout, const CellRun& run)
      : first(array), stride(layout.axes[2].callers_stride) {
    for (int axis = 0; axis < 3; ++axis) first += run.first[axis] * layout.axes[axis].callers_stride;
  }
  Value& operator[](Index i) const { return first[i * stride]; }

  Value* first;
  Index stride;
};

template <class ValueAt>
Yield range_among(Index count, const ValueAt& value_at) {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  double zero_if_finite = 0;
#pragma omp simd reduction(min : least) reduction(max : most) reduction(+ : zero_if_finite) simdlen(8)
  for (Index i = 0; i < count; ++i) {
    const double value = value_at(i);
    least = value < least ? value : least;
    most = value > most ? value : most;
    zero_if_finite += 0 * value;
  }
  return {.least = least, .most = zero_if_finite == 0 ? most : HUGE_VAL};
}

float& float_at(const Colours& colours, Index place) { return colours[place & 1].data()[place >> 1]; }

void store_in_colours(const RunValues& values, Index count, const Colours& colours, Index place) {
  float* const even = &float_at(colours, place);
  float* const odd = &float_at(colours, place + 1);
  for (Index pair = 0; pair < count / 2; ++pair) {
    even[pair] = static_cast<float>(values[2 * pair]);
    odd[pair] = static_cast<float>(values[2 * pair + 1]);
  }
  if (count % 2 == 1) even[count / 2] = static_cast<float>(values[count - 1]);
}

double sum_of_fourth_powers(const RunValues& values, Index count) {
  double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
  for (Index i = 0; i < count; ++i) sum += (values[i] * values[i]) * (values[i] * values[i]);
  return sum;
}

/// The cells of a run that lie at one end of an axis.
Range at_end(const CellAxis& along, int axis, int side, const CellRun& run) {
  const Index end = side == 0 ? 0 : along.cells - 1;
  if (axis < 2) return {0, run.first[axis] == end ? run.cells : 0};
  return common_part(Range{end - run.first[2], end - run.first[2] + 1}, {0, run.cells});
}

/// Bridges have no source, and the residual of a cell is that of a bridge which has settled.
void clear_bridges(const CellGrid& grid, const CellRun& run, Index place) {
  for (int axis = 0; axis < 3; ++axis) {
    const CellAxis& along = grid.layout.axes[axis];
    const Range ends = along.bridged[1] ? at_end(along, axis, 1, run) : Range();
    for (Index i = ends.begin; i < ends.end; ++i) float_at(grid.r, place + i + along.stride) = 0;
  }
}

void link_along(const CellGrid& grid, int axis, const CellRun& run, Index place) {
  const CellAxis& along = grid.layout.axes[axis];
  const Colours& links = grid.links[axis];
  const double* const resistivity = grid.resistivity.data();
  const auto link_from = [resistivity, stride = along.stride, coupling = along.coupling](Index at) {
    const double link = coupling / (resistivity[at] + resistivity[at + stride]);
    return link > weakest_link ? link : weakest_link;
  };
  RunValues values;
  for (Index i = 0; i < run.cells; ++i) values[i] = link_from(place + i);
  const Range highest = at_end(along, axis, 1, run);
  for (Index i = highest.begin; i < highest.end; ++i) {
    if (along.peers[1] == no_rank) values[i] = 0;
    if (!along.bridged[1]) continue;
    float_at(links, place + i + along.stride) = static_cast<float>(values[i] *= 2);
    float_at(grid.wall, place + i + along.stride) = 0;
  }
  store_in_colours(values, run.cells, links, place);
  const Range lowest = along.peers[0] != no_rank ? at_end(along, axis, 0, run) : Range();
  for (Index ghost = place + lowest.begin - along.stride; ghost < place + lowest.end - along.stride; ++ghost)
    float_at(links, ghost) = static_cast<float>((along.bridged[0] ? 2 : 1) * link_from(ghost));
}

double walls_of(const CellLayout& layout, const Shape& first, Index i) {
  return layout.axes[0].wall_at(first[0]) + layout.axes[1].wall_at(first[1]) +
         layout.axes[2].wall_at(first[2] + i);
}

/// Through one face of each cell.
void add_plain_inflow(const CellGrid& grid, int axis, int side, const CellRun& run, RunValues& residuals,
                      RunValues& sizes) {
  const CellAxis along = grid.layout.axes[axis];
  const double* const u = grid.u.data() + grid.layout.place(run.first);
  const double* const resistivity = grid.resistivity.data() + grid.layout.place(run.first);
  const Range at_wall = along.peers[side] == no_rank ? at_end(along, axis, side, run) : Range();
  for (Index i = at_wall.begin; i < at_wall.end; ++i) {
    const double outflow = along.walls[side] / resistivity[i] * u[i];
    residuals[i] -= outflow;
    sizes[i] += std::abs(outflow);
  }
  const Index step = side == 0 ? -along.stride : along.stride;
  const Range linked = side == 0 ? Range{at_wall.size(), run.cells} : Range{0, run.cells - at_wall.size()};
  for (Index i = linked.begin; i < linked.end; ++i) {
    const double link = along.coupling / (resistivity[i] + resistivity[i + step]);
    residuals[i] += link * (u[i + step] - u[i]);
    sizes[i] += link * (std::abs(u[i + step]) + std::abs(u[i]));
  }
}

}  // namespace

Yield perform(const Crew& crew, const task::FindRange& task) {
  const CellLayout& layout = task.grid.layout;
  return over_runs(crew, layout, {4, double_bytes}, [&](const CellRun& run, Index /*place*/) {
    const CallersRun values(task.values, layout, run);
    return range_among(run.cells, [values](Index i) { return values[i]; });
  });
}

Yield perform(const Crew& crew, const task::TakeField& task) {
  const CellLayout& layout = task.grid.layout;
  return over_runs(crew, layout, {12, 2 * double_bytes}, [&](const CellRun& run, Index place) {
    const CallersRun from(task.from, layout, run);
    double* const to = task.to + place;
    const Factors scale = task.scale;
    const double shift = task.shift;
    double coarse = 0;
    double fine = 0;
    double rest = 0;
#pragma omp simd reduction(+ : coarse, fine, rest) simdlen(4)
    for (Index i = 0; i < run.cells; ++i) {
      const double value = to[i] = (from[i] - shift) * scale[0] * scale[1];
      const double first = nearest_multiple(value, exact_quanta[0]);
      const double second = nearest_multiple(value - first, exact_quanta[1]);
      coarse += first;
      fine += second;
      rest += value - first - second;
    }
    return Yield{{coarse, fine, rest}};
  });
}

Yield perform(const Crew& crew, const task::TakeCoefficient& task) {
  const CellLayout& layout = task.grid.layout;
  return over_runs(crew, layout, {1, 2 * double_bytes}, [&](const CellRun& run, Index place) {
    const CallersRun k(task.k, layout, run);
    double* const resistivity = task.grid.resistivity.data() + place;
    const double scale = task.scale;
    for (Index i = 0; i < run.cells; ++i) resistivity[i] = scale / k[i];
    return Yield();
  });
}

Yield perform(const Crew& crew, const task::SumSolution& task) {
  return over_runs(crew, task.grid.layout, {1, double_bytes}, [&](const CellRun& run, Index place) {
    const double* const u = task.grid.u.data() + place;
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
    for (Index i = 0; i < run.cells; ++i) sum += u[i];
    return Yield{{sum}};
  });
}

Yield perform(const Crew& crew, const task::GiveSolution& task) {
  const CellLayout& layout = task.grid.layout;
  return over_runs(crew, layout, {7, 2 * double_bytes}, [&](const CellRun& run, Index place) {
    const CallersRun to(task.to, layout, run);
    const double* const u = task.grid.u.data() + place;
    return range_among(run.cells, [to, u, mean = task.mean, scale = task.scale](Index i) {
      return to[i] = (u[i] - mean) * scale[0] * scale[1];
    });
  });
}

Yield perform(const Crew& crew, const task::StartFromZero& task) {
  const CellGrid& grid = task.grid;
  grid.u.clear();
  return over_runs(crew, grid.layout, {4, 2 * double_bytes + single_bytes},
                   [&](const CellRun& run, Index place) {
                     const double* const f = grid.f.data() + place;
                     const TwoParts mean = task.mean;
                     RunValues values;
                     double squares = 0;
#pragma omp simd reduction(+ : squares) simdlen(8)
                     for (Index i = 0; i < run.cells; ++i) {
                       values[i] = f[i] - mean[0] - mean[1];
                       squares += values[i] * values[i];
                     }
                     store_in_colours(values, run.cells, grid.r, place);
                     clear_bridges(grid, run, place);
                     return Yield{{squares}};
                   });
}

Yield perform(const Crew& crew, const task::RefreshResidual& task) {
  const CellGrid& grid = task.grid;
  return over_runs(crew, grid.layout, {101, 3 * double_bytes + single_bytes},
                   [&](const CellRun& run, Index place) {
                     RunValues values;
                     Yield found = crew.kernels.balance_fluxes(task, run, values.data());
                     found.sums[2] = sum_of_fourth_powers(values, run.cells);
                     store_in_colours(values, run.cells, grid.r, place);
                     clear_bridges(grid, run, place);
                     return found;
                   });
}

Yield perform(const Crew& crew, const task::CheckResidual& task) {
  const CellGrid& grid = task.grid;
  const CellLayout& layout = grid.layout;
  return over_runs(crew, layout, {56, 3 * double_bytes}, [&](const CellRun& run, Index place) {
    RunValues residuals;
    RunValues sizes;
    for (Index i = 0; i < run.cells; ++i) {
      residuals[i] = grid.f.data()[place + i] - task.mean[0] - task.mean[1];
      sizes[i] = std::abs(residuals[i]);
    }
    for (int axis = 0; axis < 3; ++axis) {
      for (int side = 0; side < 2; ++side) add_plain_inflow(grid, axis, side, run, residuals, sizes);
    }
    Yield found;
    for (Index i = 0; i < run.cells; ++i) {
      found.sums[0] += residuals[i] * residuals[i];
      found.sums[1] += sizes[i] * sizes[i];
    }
    return found;
  });
}

Yield perform(const Crew& crew, const task::MakeLinks& task) {
  const CellGrid& grid = task.grid;
  const CellLayout& layout = grid.layout;
  for (const MarginArray<float>& wall : grid.wall) crew.fill(wall.data(), layout.floats, -1.0F);
  return over_runs(crew, layout, {9, double_bytes + 5 * single_bytes}, [&](const CellRun& run, Index place) {
    for (int axis = 0; axis < 3; ++axis) link_along(grid, axis, run, place);
    RunValues walls;
    std::fill_n(walls.begin(), run.cells, 0.0);
    // Unless the row lies along a wall, only its ends can touch one.
    const bool lies_along_wall =
        layout.axes[0].wall_at(run.first[0]) + layout.axes[1].wall_at(run.first[1]) > 0;
    for (Index i = 0; i < run.cells; i += lies_along_wall ? 1 : std::max<Index>(1, run.cells - 1)) {
      const double wall = walls_of(layout, run.first, i) / grid.resistivity.data()[place + i];
      if (wall > 0) walls[i] = std::max<double>(wall, weakest_link);
    }
    store_in_colours(walls, run.cells, grid.wall, place);
    return Yield();
  });
}

}  // namespace roofbeam::mg::aggregates::cpu
