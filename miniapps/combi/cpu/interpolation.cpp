#include "miniapps/combi/cpu/interpolation.hpp"

#include <utility>

namespace roofbeam::combi::cpu {
namespace {

/// A cell of a grid along one axis: the way from its first end to its second, and their weights at a point.
struct CellEdge {
  Index step = 0;
  double first = 0;
  double second = 0;
};

/// Axis by axis, which takes a few flops for a corner, where a product of weights would take one for each
/// axis.
template <int Axes>
double blend_corners(const double* corner, const CellEdge* edges) {
  if constexpr (Axes == 0) {
    return *corner;
  } else {
    const CellEdge& edge = edges[Axes - 1];
    return edge.first * blend_corners<Axes - 1>(corner, edges) +
           edge.second * blend_corners<Axes - 1>(corner + edge.step, edges);
  }
}

/// The cell of the finest level that a coordinate lies in.
Index finest_cell(const AxisLevels& axis, double x) {
  return std::min(axis.cells() - 1, static_cast<Index>(x * real(axis.cells())));
}

bool owns_point(const Seat& seat, const double* point) {
  for (int axis = 0; axis < seat.scheme.dimensions(); ++axis) {
    const AxisLevels& along = seat.scheme.axes()[axis];
    if (along.owner(seat.parts[axis], finest_cell(along, point[axis])) != seat.at[axis]) return false;
  }
  return true;
}

/// Adds a grid's share at the points with these numbers.
template <int Axes>
void add_interpolant(const Scheme& scheme, const FieldPart& grid, const double* points,
                     std::span<const Index> numbers, std::span<double> values) {
  const double coefficient = scheme.coefficients()[grid.member];
  const Level& level = scheme.levels()[grid.member];
  std::array<CellEdge, Axes> edges;
  for (const Index number : numbers) {
    const double* corner = grid.values;
    for (int axis = 0; axis < Axes; ++axis) {
      const AxisPoints& held = *grid.points[axis];
      const Index cells = Index{1} << level[axis];
      const double place = points[number * Axes + axis] * real(cells);
      const Index cell = std::min(cells - 1, static_cast<Index>(place));
      const Index position = held.position(cell * held.axis().reach(level[axis]));
      const double share = place - real(cell);
      corner += position * grid.strides[axis];
      // Past the end of a whole periodic axis lies its start.
      edges[axis] = {(position + 1 == held.size() ? -position : 1) * grid.strides[axis], 1 - share, share};
    }
    values[number] += coefficient * blend_corners<Axes>(corner, edges.data());
  }
}

template <int... Fewer>
constexpr auto interpolants_by_axes(std::integer_sequence<int, Fewer...> /*axes*/) {
  return std::array{add_interpolant<Fewer + 1>...};
}

}  // namespace

std::vector<double> interpolate_grids(const Region& region, const Seat& seat,
                                      std::span<const FieldPart> grids, std::span<const double> points) {
  const int dimensions = seat.scheme.dimensions();
  const auto add = interpolants_by_axes(std::make_integer_sequence<int, most_dimensions>())[dimensions - 1];
  std::vector<double> values(points.size() / dimensions);
  std::vector<Index> numbers(values.size());
  const Index corners = (std::ssize(values) * std::ssize(grids)) << dimensions;
  region.parallel(threads_for_values(corners, region.threads()), [&](Worker& worker) {
    const Range mine = worker.share({0, std::ssize(values)});
    Index owned = 0;
    for (Index i = mine.begin; i < mine.end; ++i) {
      if (owns_point(seat, &points[i * dimensions])) numbers[mine.begin + owned++] = i;
    }
    for (const FieldPart& grid : grids)
      add(seat.scheme, grid, points.data(), std::span(numbers).subspan(mine.begin, owned), values);
  });
  return values;
}

}  // namespace roofbeam::combi::cpu
