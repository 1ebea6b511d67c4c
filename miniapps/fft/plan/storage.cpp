#include "miniapps/fft/plan/storage.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "common/base/errors.hpp"
#include "miniapps/fft/plan/gpu_tiles.hpp"
#include "miniapps/fft/plan/schedule.hpp"
#include "miniapps/fft/plan/tiles.hpp"

namespace roofbeam::fft {
namespace {

constexpr Index least_gap = Index{1} << 12;
constexpr Index widest_gap = Index{1} << 18;

PartSlot slot_for(const Plan& plan, Range x, Range y, Range z) {
  return {.planes = x.size(), .pitch = plan.format().pitch(y.size() * z.size()), .y = y, .z = z};
}

void append(PartSlot& slot, Home home, ByHome<Index>& lengths) {
  slot.home = home;
  slot.offset = lengths[home];
  lengths[home] += slot.size();
}

/// The outer slots go into u while its `room` lasts, and otherwise into `staging`. One transpose ends before
/// the next begins, so each fills the arrays from their starts.
void place(TransposeLayout& layout, Home pencil, Home staging, Index room, ByHome<Index>& longest) {
  ByHome<Index> lengths;
  for (Index member = 0; member < std::ssize(layout.inner); ++member) {
    PartSlot& outer = layout.outer[member];
    append(layout.inner[member], pencil, lengths);
    if (member == layout.me) {
      outer = layout.inner[member];
    } else if (outer.home != Home::peer) {
      const bool fits = room > 0 && lengths[Home::solution] + outer.size() <= room;
      append(outer, fits ? Home::solution : staging, lengths);
    }
  }
  std::ranges::transform(lengths.values, longest.values, longest.values.begin(), std::ranges::max);
}

void place_in_sharers(TransposeLayout& layout, std::span<const int> sharers) {
  for (Index member = 0; member < std::ssize(layout.outer); ++member) {
    if (std::ranges::binary_search(sharers, layout.rank_of(member))) layout.outer[member].home = Home::peer;
  }
}

Index values_leaving(const TransposeLayout& layout) {
  Index values = -layout.outer[layout.me].size();
  for (const PartSlot& slot : layout.outer) values += slot.size();
  return values;
}

/// Separate passes write u only after the transposes between y and x, whose messages can therefore wait in
/// it.
Index room_in_solution(const Plan& plan, const PencilStorage& storage) {
  if (plan.fused()) return 0;
  const Index room = storage.field - (cache_line_doubles - 1);
  if (plan.transpose() == TransposeKind::pipelined) return room;
  // An all-to-all sends from one array.
  return values_leaving(storage.yx) <= room ? room : 0;
}

/// The planes of one thread, which keeps their modes where it will write their u. With their padding, the
/// modes of each lie no earlier than its u, so the way back overwrites only what it has read. The last do not
/// fit.
struct PlanesInSolution {
  PlanesInSolution(const Plan& plan, int thread) {
    constexpr Index cache_way_values = 8192;
    const auto [nx, ny, nz] = plan.problem().shape();
    const Index values = ny * nz;
    const Range mine = planes_of_thread({0, nx}, plan.fused_team(), thread);
    pitch = plan.format().pitch(values);
    // As if all planes had one pitch, which spreads them over a cache's sets.
    const Index skew = mine.begin * (pitch - values) % std::min(values, cache_way_values);
    offset = round_up(mine.begin * values + skew, cache_line_doubles);
    const Index room = mine.end * values - (cache_line_doubles - 1) - offset;
    inside = room < values ? 0 : (room - values) / pitch + 1;
    outside = mine.size() - inside;
  }

  Index pitch;
  Index offset;
  Index inside;
  Index outside;
};

void place_in_solution(const Plan& plan, PencilStorage& storage) {
  storage.x_lines = storage.yx.inner;
  storage.lengths[Home::solution] = storage.field;
  for (int thread = 0; thread < plan.fused_team(); ++thread) {
    const PlanesInSolution planes(plan, thread);
    storage.lengths[Home::x_pencil] += planes.outside * planes.pitch;
  }
  storage.tables += plan.problem().axes[0].cells;
}

void place_pencils(const Plan& plan, PencilStorage& storage) {
  if (plan.works_in_place()) {
    storage.x_lines = storage.yx.inner;
    return;
  }
  if (plan.works_in_solution()) {
    place_in_solution(plan, storage);
    return;
  }
  if (!plan.fused() && plan.grid().rows == 1) {
    // The y pencil has all of x already, so the y and x passes work on it in place.
    place(storage.zy, Home::y_pencil, Home::staging, 0, storage.lengths);
    storage.x_lines = storage.yx.outer = storage.yx.inner = storage.zy.inner;
    return;
  }
  if (!plan.fused()) place(storage.zy, Home::y_pencil, Home::x_pencil, 0, storage.lengths);
  storage.yx.lends_pencil = plan.lends_shared_pencil();
  place(storage.yx, Home::x_pencil, Home::staging, room_in_solution(plan, storage), storage.lengths);
  // The inner slots follow one another along x.
  storage.x_lines = {storage.yx.inner.front()};
  storage.x_lines.front().planes = plan.problem().axes[0].cells;
}

/// Beside its tile, a thread needs the rows of the longest convolution or, for FFTW, the tile's lines and one
/// more.
void add_axis(const Plan& plan, int axis, Index lines, PencilStorage& storage) {
  constexpr Index table_values_per_cell = 6;
  constexpr Index table_values_per_convolved_row = 4;
  const Index cells = plan.problem().axes[axis].cells;
  const auto& radices = plan.radices(axis);
  Index beside_tile = radices ? 0 : (widest_tile + 1) * fftw_line_pitch(cells);
  for (const int radix : radices.value_or(std::vector<int>{})) {
    if (radix <= largest_butterfly) continue;
    beside_tile = std::max(beside_tile, widest_tile * convolution_length(radix));
    storage.tables += table_values_per_convolved_row * convolution_length(radix);
  }
  storage.tables += table_values_per_cell * cells;
  const bool shares_planes = plan.fused() && !plan.single_line() && axis > 0;
  const Index rows = plan.single_line() && axis == 2 ? single_line_rows(cells) : cells;
  storage.tiles[axis] = {tile_values(rows) + beside_tile,
                         shares_planes ? plan.fused_team() : plan.team_for_lines(lines)};
}

/// cuFFT takes several times its batch for a length with a large prime factor.
void add_axis_on_gpu(const Plan& plan, int axis, Index lines, PencilStorage& storage) {
  constexpr Index table_values_per_cell = 10;
  constexpr Index batches_of_room = 9;
  const Index cells = plan.problem().axes[axis].cells;
  storage.tables += table_values_per_cell * cells;
  if (!plan.radices(axis))
    storage.tables += batches_of_room * 2 * cells * complex_lines_of_a_batch(cells, lines);
}

void add_thread_planes(const Plan& plan, PencilStorage& storage) {
  const PartSlot& plane = storage.zy.inner.front();
  if (plan.fused() && !plan.single_line()) {
    storage.threads_with_planes = plan.fused_team();
    storage.planes_per_thread =
        plan.lengthwise() ? strips_values(plane.y.size(), plane.z.size()) : plan.batch() * plane.pitch;
  }
  if (plan.team() == 1) return;
  // Many threads with few planes each get narrower gaps, which would otherwise outweigh the field.
  const Index all_gaps =
      plan.works_in_solution() ? std::max(2 * widest_gap, storage.field / 2) : storage.field / 8;
  storage.gap_per_thread =
      std::min({least_gap + 4 * storage.planes_per_thread, widest_gap, least_gap + all_gaps / plan.team()});
}

}  // namespace

Index PencilStorage::tile_of_thread(int thread) const {
  Index values = 0;
  for (const TileRoom& tile : tiles) values = std::max(values, thread < tile.threads ? tile.values : 0);
  return values;
}

Index PencilStorage::used_by_thread(int thread) const {
  return tile_of_thread(thread) + (thread < threads_with_planes ? planes_per_thread : 0);
}

Index PencilStorage::space_of_thread(int thread) const {
  const Index used = used_by_thread(thread);
  return used == 0 ? 0 : round_up(used + gap_per_thread, cache_line_doubles);
}

Index PencilStorage::space_of_threads(int threads) const {
  Index values = 0;
  for (int thread = 0; thread < threads; ++thread) values += space_of_thread(thread);
  return values;
}

std::vector<PencilPart> parts_at(const std::vector<PartSlot>& slots, const ByHome<double*>& arrays) {
  std::vector<PencilPart> parts(slots.size());
  std::ranges::transform(slots, parts.begin(), [&](const PartSlot& slot) {
    double* const data = slot.home == Home::peer ? nullptr : arrays[slot.home] + slot.offset;
    return PencilPart{.data = data, .pitch = slot.pitch, .y = slot.y, .z = slot.z};
  });
  return parts;
}

Index planes_in_solution(const Plan& plan, int thread) { return PlanesInSolution(plan, thread).inside; }

std::vector<double*> scattered_planes(const Plan& plan, const ByHome<double*>& arrays) {
  std::vector<double*> starts;
  starts.reserve(plan.problem().axes[0].cells);
  double* spare = arrays[Home::x_pencil];
  for (int thread = 0; thread < plan.fused_team(); ++thread) {
    const PlanesInSolution planes(plan, thread);
    for (Index i = 0; i < planes.inside; ++i)
      starts.push_back(arrays[Home::solution] + planes.offset + i * planes.pitch);
    for (Index i = 0; i < planes.outside; ++i, spare += planes.pitch) starts.push_back(spare);
  }
  return starts;
}

PencilStorage storage_of(const Plan& plan, Index rank, std::span<const int> sharers) {
  if (!plan.is_in_grid(rank)) return {};
  const Index row = plan.row_of(rank);
  const Index column = plan.column_of(rank);
  const Range x = plan.x_cells(row);
  const Range z = plan.z_modes(column);
  PencilStorage storage{.zy = {.me = column, .first_rank = rank - column},
                        .yx = {.me = row, .first_rank = column, .stride = plan.grid().columns},
                        .field = volume(plan.z_pencil(rank))};
  for (Index peer = 0; peer < plan.grid().columns; ++peer) {
    storage.zy.outer.push_back(slot_for(plan, x, plan.y_cells(column), plan.z_modes(peer)));
    storage.zy.inner.push_back(slot_for(plan, x, plan.y_cells(peer), z));
  }
  for (Index peer = 0; peer < plan.grid().rows; ++peer) {
    storage.yx.outer.push_back(slot_for(plan, x, plan.y_modes(peer), z));
    storage.yx.inner.push_back(slot_for(plan, plan.x_cells(peer), plan.y_modes(row), z));
  }
  // A shared pencil is made before it is known whether the node has room for it.
  if (plan.lends_shared_pencil()) storage.lengths[Home::x_pencil] = values_leaving(storage.zy);
  if (plan.shares_y_pencil()) place_in_sharers(storage.zy, sharers);
  if (plan.shares_x_pencil()) place_in_sharers(storage.yx, sharers);
  place_pencils(plan, storage);
  const Shape lines = plan.lines_of(rank);
  if (plan.target().is_gpu()) {
    for (int axis = 0; axis < 3; ++axis) add_axis_on_gpu(plan, axis, lines[axis], storage);
    return storage;
  }
  add_thread_planes(plan, storage);
  for (const PartSlot& slot : storage.x_lines) storage.tables += slot.pitch;
  for (int axis = 0; axis < 3; ++axis) add_axis(plan, axis, lines[axis], storage);
  if (plan.grid().size() > 1 && plan.transpose() == TransposeKind::alltoall &&
      std::ranges::max(storage.lengths.values) > std::numeric_limits<int>::max()) {
    throw InputError(
        "the alltoall transpose takes at most 2^31 values on a rank; use pipelined, or more ranks");
  }
  return storage;
}

PencilStorage largest_storage(const Plan& plan) {
  const Index ranks = plan.grid().size();
  const Index on_node = plan.target().sharing_ranks();
  const auto first_of_node = [&](Index rank) {
    std::vector<int> sharers(std::min(ranks - rank, on_node));
    std::iota(sharers.begin(), sharers.end(), to_int(rank));
    return storage_of(plan, rank, sharers);
  };
  PencilStorage largest = first_of_node(0);
  if (ranks < on_node || ranks % on_node == 0) return largest;
  PencilStorage on_last = first_of_node(ranks - ranks % on_node);
  if (on_last.bytes(plan.threads()) > largest.bytes(plan.threads())) largest = std::move(on_last);
  return largest;
}

}  // namespace roofbeam::fft
