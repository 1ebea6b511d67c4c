#include "miniapps/fft/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/errors.hpp"
#include "miniapps/fft/plan/tiles.hpp"

namespace roofbeam::fft {
namespace {

/// A rough time of the busiest rank in nanoseconds, good enough to compare grids. It uses no probed machine,
/// so that a dry run anywhere chooses as the real run will.
double cost_of(const Shape& shape, const PencilGrid& grid) {
  constexpr double transform = 1;  // For each value, there and back.
  constexpr double transfer = 2;
  constexpr double message = 4000;
  const auto part = [](Index cells, Index parts) { return static_cast<double>(ceil_div(cells, parts)); };
  const auto [nx, ny, nz] = shape;
  const double z_pencil = part(nx, grid.rows) * part(ny, grid.columns) * part(nz, 1);
  const double y_pencil = part(nx, grid.rows) * part(ny, 1) * part(nz, grid.columns);
  const double x_pencil = part(nx, 1) * part(ny, grid.rows) * part(nz, grid.columns);
  const auto transpose = [&](double values, Index members) {
    if (members == 1) return 0.0;
    const auto peers = static_cast<double>(members - 1);
    return peers * message + values * (transform + transfer * peers / (peers + 1));
  };
  return transform * (z_pencil + y_pencil + x_pencil) +
         transpose(std::max(z_pencil, y_pencil), grid.columns) +
         transpose(std::max(y_pencil, x_pencil), grid.rows);
}

PencilGrid choose_grid(const Shape& shape, Index ranks) {
  PencilGrid best{ranks, 1};
  for (Index factor = 1; factor * factor <= ranks; ++factor) {
    if (ranks % factor != 0) continue;
    for (const PencilGrid grid : {PencilGrid{ranks / factor, factor}, PencilGrid{factor, ranks / factor}}) {
      if (cost_of(shape, grid) < cost_of(shape, best)) best = grid;
    }
  }
  return best;
}

PlaneFormat format_for(Device device) {
  constexpr std::array by_device{cpu_format};
  return by_device[static_cast<std::size_t>(device)];
}

/// Butterflies and frequencies along the line must fill the widest vectors.
bool suits_lengthwise(Index cells) {
  return cells % widest_tile == 0 && cells >= lengthwise_radix * widest_tile / 2;
}

Index last_cache_per_core(const Target& target) { return target.last_cache_bytes / target.last_cache_cores; }

}  // namespace

Plan::Plan(const poisson::Problem& problem, const Choices& choices, Index ranks, const Target& target)
    : problem_(problem.checked()),
      choices_(choices),
      target_(target),
      format_(format_for(target.device)),
      grid_(choices.grid.value_or(choose_grid(problem.shape(), ranks))) {
  poisson::check_grid(std::array{grid_.rows, grid_.columns}, ranks);
  if (threads() < 1) throw InputError(fmt::format("a plan needs at least one thread, and has {}", threads()));
  if (choices.chunks.value_or(1) < 1)
    throw InputError(
        fmt::format("a transpose needs at least one chunk, and has {}", choices.chunks.value_or(1)));
  choose_fusion();
  if (choices.transforms == Transforms::radix) choose_radices();
  choose_chunks();
}

Index Plan::cached_bytes() const { return last_cache_per_core(target_) * threads() / 20 * 19; }

void Plan::choose_fusion() {
  constexpr Index least_lines = 4 * widest_tile;
  // Planes may spill from a core's own cache into its share of the last, but gain little beyond four times
  // it.
  const Index own = target_.core_cache_bytes;
  const Index cached_values = std::min(4 * own, own + last_cache_per_core(target_)) / double_bytes;
  const auto [nx, ny, nz] = problem_.shape();
  const Index planes = x_cells(0).size();
  // Thin planes go several at a time, so that their lines fill the vectors.
  batch_ = std::min(planes, ceil_div(least_lines, std::min(ny, nz)));
  // Four batches each leave at most a fifth of the threads' time idle. Two planes each may divide as evenly.
  const bool divides_evenly =
      batch_ == 1 && planes >= Index{2} * threads() && 4 * round_up(planes, threads()) <= 5 * planes;
  const bool keeps_threads_busy = threads() == 1 || planes / batch_ >= Index{4} * threads() || divides_evenly;
  single_line_ =
      grid_.columns == 1 && nx * ny == 1 && suits_lengthwise(nz) && transforms() == Transforms::radix;
  fused_ = single_line_ || (grid_.columns == 1 && batch_ * ny * nz <= cached_values && keeps_threads_busy);
}

void Plan::choose_radices() {
  const auto [nx, ny, nz] = problem_.shape();
  // y needs two stages, of which the first joins pairs of lines.
  lengthwise_ = single_line_ || (fused_ && suits_lengthwise(nz) && ny % 2 == 0 && radices_of(ny).size() > 1);
  if (!lengthwise_) {
    radices_ = {radices_of(nx), radices_of(ny), radices_of(nz)};
    return;
  }
  std::vector<int> along_z = radices_of(nz / lengthwise_radix);
  along_z.insert(along_z.begin(), lengthwise_radix);
  radices_ = {radices_of(nx), single_line_ ? radices_of(ny) : radices_with_even_first(ny), along_z};
}

Index Plan::twinned_modes(int axis) const {
  const auto is_periodic = [&](int which) {
    return problem_.axes[which].boundary == poisson::Boundary::periodic;
  };
  const auto& radices = radices_[axis];
  const bool ends_in_butterflies = radices && !radices->empty() && radices->back() <= largest_butterfly;
  // The first tile has z's constant mode beside its highest, and they are no twins.
  return lengthwise_ && is_periodic(2) && is_periodic(axis) && ends_in_butterflies
             ? problem_.axes[2].cells - widest_tile
             : 0;
}

void Plan::choose_chunks() {
  constexpr Index most_chunks = 4;
  constexpr Index least_message_values = Index{1} << 15;  // Below this, latency outweighs the overlap.
  if (choices_.transpose == TransposeKind::alltoall) {
    if (choices_.chunks.value_or(1) != 1) throw InputError("only a pipelined transpose has chunks");
    return;
  }
  const Index planes = x_cells(0).size();
  const Index message_values = volume(z_pencil(0)) / std::max(grid_.rows, grid_.columns);
  const Index parts_of_work = fused_ ? planes / (batch_ * 4 * threads()) : planes;
  const Index wanted =
      std::clamp<Index>(std::min(message_values / least_message_values, parts_of_work), 1, most_chunks);
  chunks_ = ranks() == 1 ? 1 : std::min(choices_.chunks.value_or(wanted), planes);
}

}  // namespace roofbeam::fft
