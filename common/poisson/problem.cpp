#include "common/poisson/problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/base/errors.hpp"
#include "common/parallel/loops.hpp"

namespace roofbeam::poisson {
namespace {

using std::numbers::pi;

/// The number of half waves that a mode fits in the box.
Index half_waves(Boundary boundary, Index mode) {
  if (boundary == Boundary::periodic) return (mode + 1) / 2 * 2;
  return boundary == Boundary::dirichlet ? mode + 1 : mode;
}

}  // namespace

double Axis::eigenvalue(Operator op, Index mode) const {
  const double wave_number = pi * static_cast<double>(half_waves(boundary, mode)) / length;
  const double root =
      op == Operator::spectral ? wave_number : 2 * std::sin(wave_number * spacing() / 2) / spacing();
  return root * root;
}

std::vector<double> Axis::eigenvector(Index mode, Range part) const {
  const bool periodic = boundary == Boundary::periodic;
  const bool is_sine = periodic ? mode > 0 && mode % 2 == 0 : boundary == Boundary::dirichlet;
  constexpr Index sines_worth_a_thread = 2048;
  std::vector<double> values(part.size());
  share_among_threads(part.size(), sines_worth_a_thread, [&](Range mine, int /*thread*/) {
    for (Index i = part.begin + mine.begin; i < part.begin + mine.end; ++i) {
      // The angle is reduced in integers, so that high modes are as accurate as low ones.
      const Index steps = half_waves(boundary, mode) * (periodic ? 2 * i : 2 * i + 1) % (4 * cells);
      const double angle = pi * static_cast<double>(steps) / static_cast<double>(2 * cells);
      values[i - part.begin] = is_sine ? std::sin(angle) : std::cos(angle);
    }
  });
  return values;
}

bool Problem::has(Boundary boundary) const { return std::ranges::count(axes, boundary, &Axis::boundary) > 0; }

const Problem& Problem::checked() const {
  for (const Axis& axis : axes) {
    if (axis.cells < 1 || axis.cells > most_cells_per_axis)
      throw InputError(
          fmt::format("an axis needs 1 to {} cells, and has {}", most_cells_per_axis, axis.cells));
    if (std::isnan(axis.length) || axis.length < shortest_length || axis.length > longest_length) {
      throw InputError(fmt::format("an axis needs a length from {:g} to {:g}, and has {}", shortest_length,
                                   longest_length, axis.length));
    }
    if (static_cast<std::size_t>(axis.boundary) >= boundary_names.size())
      throw InputError(fmt::format("a boundary is one of {}", fmt::join(boundary_names, ", ")));
  }
  if (axes[0].cells * axes[1].cells > most_cells / axes[2].cells) {
    throw InputError(fmt::format("a size of {} does not fit in any memory: the limit is {} cells",
                                 fmt::join(shape(), ","), most_cells));
  }
  return *this;
}

void check_grid(std::span<const Index> sides, Index ranks) {
  if (ranks < 1) throw InputError(fmt::format("a plan needs at least one rank, and has {}", ranks));
  if (std::ranges::min(sides) < 1)
    throw InputError(
        fmt::format("the grid {} needs at least one rank along each axis", fmt::join(sides, ",")));
  double needed = 1;
  for (const Index side : sides) needed *= real(side);
  if (needed != real(ranks))
    throw InputError(fmt::format("the grid {} needs {:.0f} ranks, and there are {}", fmt::join(sides, ","),
                                 needed, ranks));
}

void require_ranks(Index planned, Index ranks) {
  if (planned != ranks)
    throw InputError(fmt::format("the plan is for {} ranks, and the communicator has {}", planned, ranks));
}

}  // namespace roofbeam::poisson
