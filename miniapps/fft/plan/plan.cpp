#include "miniapps/fft/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/base/errors.hpp"
#include "common/base/thread_bound.hpp"
#include "miniapps/fft/plan/gpu_tiles.hpp"
#include "miniapps/fft/plan/tiles.hpp"

namespace roofbeam::fft {
namespace {

/// Butterflies and frequencies along the line must fill the widest vectors.
bool suits_lengthwise(Index cells) {
  return cells % widest_tile == 0 && cells >= lengthwise_radix * widest_tile / 2;
}

/// y needs two stages, of which the first joins pairs of lines.
bool suits_lengthwise_planes(Index rows, Index columns) {
  return suits_lengthwise(columns) && rows % 2 == 0 && radices_of(rows).size() > 1;
}

}  // namespace

Plan::Plan(const poisson::Problem& problem, const Choices& choices, Index ranks, const Target& target)
    : problem_(problem.checked()),
      choices_(choices),
      target_(target),
      format_(target.is_gpu() ? gpu_format : cpu_format),
      ranks_(ranks),
      grid_(choices.grid ? *choices.grid : choose_grid(problem.shape(), ranks, target.sharing_ranks())) {
  if (choices.grid || ranks < 1) poisson::check_grid(std::array{grid_.rows, grid_.columns}, ranks);
  if (threads() < 1) throw InputError(fmt::format("a plan needs at least one thread, and has {}", threads()));
  if (choices.chunks.value_or(1) < 1)
    throw InputError(
        fmt::format("a transpose needs at least one chunk, and has {}", choices.chunks.value_or(1)));
  if (target.is_gpu()) {
    plan_for_gpu();
  } else {
    choose_team();
    choose_fusion();
    if (choices.transforms == Transforms::radix) choose_radices();
  }
  choose_chunks();
}

void Plan::plan_for_gpu() {
  if (transforms() == Transforms::fftw) throw InputError("--transforms fftw runs only with --device cpu");
  if (transpose() == TransposeKind::alltoall)
    throw InputError("--transpose alltoall runs only with --device cpu");
  const auto [nx, ny, nz] = problem_.shape();
  if (ny * nz > INT32_MAX)
    throw InputError(fmt::format("with --device cuda, a plane has at most {} cells", INT32_MAX));
  for (int axis = 0; axis < 3; ++axis)
    radices_[axis] = gpu_radices(problem_.axes[axis].cells, axis, target_.gpu);
  const auto fills_tiles = [&](int axis) {
    const Index cells = problem_.axes[axis].cells;
    return radices_[axis] && cells % 2 == 0 && cells >= Index{2} * complex_lines_of_a_tile;
  };
  // A field that lies in the cache whole gains nothing, and a few planes must lie there at a time.
  const Index cached_values = target_.gpu.cache_bytes / double_bytes;
  fused_ = works_in_place() && fills_tiles(1) && fills_tiles(2) && nx * ny * nz > cached_values &&
           5 * ny * nz <= cached_values;
}

Index Plan::idle_ranks() const {
  const auto [nx, ny, nz] = problem_.shape();
  const Index rows_with_cells = std::min(grid_.rows, nx);
  const Index rows_with_modes_alone = std::max<Index>(0, std::min(grid_.rows, ny) - nx);
  return ranks_ - rows_with_cells * std::min(grid_.columns, std::max(ny, nz)) -
         rows_with_modes_alone * std::min(grid_.columns, nz);
}

int Plan::team_for_lines(Index lines) const {
  return threads_worth_waking(ceil_div(lines, widest_tile), 1, team_);
}

Index Plan::cached_bytes() const {
  // A pass reads what other threads wrote, and another last cache is no nearer than memory.
  const Index in_last = target_.last_cache_share() * std::min<Index>(team_, target_.last_cache_cores);
  return std::max(in_last, team_ > target_.last_cache_cores ? team_ * target_.core_cache_bytes : 0) / 20 * 19;
}

void Plan::choose_team() {
  // Waking a thread takes about as long as a pass over its first-level cache.
  const Index cachefuls = ceil_div(volume(z_pencil(0)) * double_bytes, target_.first_cache_bytes);
  team_ = threads_worth_waking(cachefuls, 1, threads());
}

void Plan::choose_fusion() {
  constexpr Index least_lines = 4 * widest_tile;
  // Planes may spill from a core's own cache into its share of the last, but gain little beyond four times
  // it.
  const Index own = target_.core_cache_bytes;
  const Index cached_values = std::min(4 * own, own + target_.last_cache_share()) / double_bytes;
  const auto [nx, ny, nz] = problem_.shape();
  const Index planes = x_cells(0).size();
  // Thin planes go several at a time, so that their lines fill the vectors.
  batch_ = std::min(planes, ceil_div(least_lines, std::min(ny, nz)));
  // Separate passes share lines evenly, but take half as long again as lengthwise ones.
  const bool could_be_lengthwise = transforms() == Transforms::radix && suits_lengthwise_planes(ny, nz);
  const Index with_idle = round_up(planes, team_);
  const bool divides_evenly =
      batch_ == 1 && (could_be_lengthwise ? 2 * with_idle <= 3 * planes : 4 * with_idle <= 5 * planes);
  // Four batches each leave at most a fifth of the threads' time idle.
  const bool keeps_threads_busy = team_ == 1 || planes / batch_ >= Index{4} * team_ || divides_evenly;
  single_line_ =
      grid_.columns == 1 && nx * ny == 1 && suits_lengthwise(nz) && transforms() == Transforms::radix;
  fused_ = single_line_ || (grid_.columns == 1 && batch_ * ny * nz <= cached_values && keeps_threads_busy);
}

void Plan::choose_radices() {
  const auto [nx, ny, nz] = problem_.shape();
  lengthwise_ = single_line_ || (fused_ && suits_lengthwise_planes(ny, nz));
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
  const Index parts_of_work = fused_ ? planes / (batch_ * 4 * team_) : planes;
  const bool nothing_travels = grid_.size() <= target_.sharing_ranks();
  const Index wanted = std::clamp<Index>(std::min(message_values / least_message_values, parts_of_work), 1,
                                         nothing_travels ? 1 : most_chunks);
  chunks_ = grid_.size() == 1 ? 1 : std::min(choices_.chunks.value_or(wanted), planes);
}

}  // namespace roofbeam::fft
