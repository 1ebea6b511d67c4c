// Compiled once for each instruction set.

#include "miniapps/fft/arithmetic/flop_counts.hpp"
#include "miniapps/fft/cpu/kernels/lengthwise_pass.hpp"
#include "miniapps/fft/cpu/kernels/line_sets.hpp"
#include "miniapps/fft/cpu/kernels/single_line.hpp"
#include "miniapps/fft/cpu/kernels/tile_transforms.hpp"

ROOFBEAM_BEGIN_TARGET
namespace roofbeam::fft::cpu::ROOFBEAM_TARGET {
namespace {

Range tile_at(Index first, Range lines) {
  return {std::min(first, lines.end), std::min(first + width, lines.end)};
}

Index line_bytes(const AxisTransform& axis, Residence residence) {
  return residence == Residence::thread ? 0 : axis.cells * double_bytes;
}

template <Direction Way, class From, class To>
Work transform_lines(const AxisTransform& axis, const From& from, const To& to, Range lines,
                     TileSpace scratch) {
  const Work per_line{axis.line_flops, line_bytes(axis, from.residence) + line_bytes(axis, to.residence)};
  Tile tile(axis, scratch);
  Work work;
  for (Index first = lines.begin; first < lines.end; first += width) {
    const Range now = tile_at(first, lines);
    const Range next = tile_at(first + width, lines);
    from.template move<Move::in>(tile, now);
    tile.clear_lookahead();
    if (from.residence != Residence::thread && !next.empty()) from.template move<Move::peek>(tile, next);
    if constexpr (std::is_same_v<To, FieldLines>) {
      if (to.residence == Residence::memory) to.prefetch_ends(now);
    }
    transform<Way>(axis, tile);
    if (to.residence == Residence::memory) {
      to.template move<Move::stream>(tile, now);
    } else {
      to.template move<Move::out>(tile, now);
    }
    work += now.size() * per_line;
  }
  finish_streaming();
  return work;
}

template <class Cells, class Modes>
Work transform_lines(Direction way, const AxisTransform& axis, const Cells& cells, const Modes& modes,
                     Range lines, TileSpace scratch) {
  if (way == Direction::forward)
    return transform_lines<Direction::forward>(axis, cells, modes, lines, scratch);
  return transform_lines<Direction::backward>(axis, modes, cells, lines, scratch);
}

Work z_pass(Direction way, const AxisTransform& axis, const FieldView& field, const PencilView& modes,
            Range lines, TileSpace scratch) {
  return transform_lines(way, axis, FieldLines{axis, field.data, field.residence},
                         ZLines{modes.parts, modes.residence}, lines, scratch);
}

Work y_pass(Direction way, const AxisTransform& axis, const PencilView& cells, const PencilView& modes,
            Range planes, Range lines, TileSpace scratch) {
  return transform_lines(way, axis, YLines{order_of_cells(axis), cells.parts, planes, cells.residence},
                         YLines{RowOrder{}, modes.parts, planes, modes.residence}, lines, scratch);
}

Work lengthwise_pass(Direction way, const AxisTransform& y, const AxisTransform& z, const FieldView& field,
                     const PencilView& modes, Range planes, TileSpace scratch, double* own_plane) {
  LengthwisePass pass(y, z, field, modes, planes, scratch, own_plane);
  if (way == Direction::forward) pass.run<Direction::forward>();
  if (way == Direction::backward) pass.run<Direction::backward>();
  const Index y_flops = (z.cells - y.twinned_modes) * y.line_flops + y.twinned_modes / 2 * y.twin_flops;
  return planes.size() * Work{y.cells * z.line_flops + y_flops, 2 * y.cells * z.cells * double_bytes};
}

Work single_line_pass(Direction way, const AxisTransform& z, double* line, double* modes, TileSpace scratch) {
  if (way == Direction::forward) transform_single_line<Direction::forward>(z, line, modes, scratch);
  if (way == Direction::backward) transform_single_line<Direction::backward>(z, line, modes, scratch);
  return {z.line_flops, 2 * z.cells * double_bytes};
}

/// Each tile of a panel prefetches some planes' share of the next. Memory serves such runs of cache lines
/// much faster than the single line from each plane that the next tile needs.
void peek_at_next_panel(const AxisTransform& axis, const Columns& columns, Range lines, Index first,
                        Tile& tile) {
  const Index into_panel = (first - lines.begin) % panel_width;
  const Index next_panel = first - into_panel + panel_width;
  if (next_panel + panel_width > lines.end) return;
  const Range planes = share(axis.cells, panel_width / width, into_panel / width);
  Lookahead ahead = tile.ahead;
  for (Index x = planes.begin; x < planes.end; ++x)
    ahead.add(columns.part.plane(x) + next_panel, panel_width);
  ahead.spread_over(std::max<Index>(2, 2 * std::ssize(axis.stages) - 1));
  tile.ahead = ahead;
}

/// For two lines.
Work work_of_twins(const AxisTransform& axis) {
  if (axis.twinned_modes == 0) return {};
  const Index radix = axis.stages.back().radix;
  return {2 * axis.twin_flops + axis.cells / radix * flops::divide_twins(radix),
          4 * axis.cells * double_bytes};
}

ROOFBEAM_INLINE TileRow eigenvalues_across(const Columns& columns, Range lines) {
  if (lines.size() == width) return load_row(columns.eigenvalues + lines.begin);
  std::array<double, width> across{};
  for (Index lane = 0; lane < width; ++lane) across[lane] = columns.eigenvalues[line_in_lane(lines, lane)];
  return load_row(across.data());
}

/// With one cell along x, only the division is left, and whole vectors of lines need no tile. Returns how
/// many lines it did.
Index divide_plane(const AxisTransform& axis, const Columns& columns, Range lines) {
  double* const values = columns.part.plane(0);
  const double along = axis.eigenvalues.front();
  const double gain = axis.gain;
  const Index whole = lines.size() / width * width;
  for (Index i = lines.begin; i < lines.begin + whole; i += lanes)
    store(values + i, divide_unless_zero(load(values + i) * gain, load(columns.eigenvalues + i) + along));
  return whole;
}

Work x_pass(const AxisTransform& axis, const Columns& columns, Range lines, TileSpace scratch) {
  const Work per_line{2 * axis.line_flops + axis.green_flops, 2 * axis.cells * double_bytes};
  const Work per_twins = work_of_twins(axis);
  const Index first_twin = (columns.part.z.size() - axis.twinned_modes) * columns.part.y.size();
  const XLines pencil{axis, columns.part};
  Tile tile(axis, scratch);
  if (can_work_in_array(axis) && !lines.empty()) pencil.list_planes(tile);
  const Index divided = axis.cells == 1 ? divide_plane(axis, columns, lines) : 0;
  Work work = divided * per_line;
  for (Index first = lines.begin + divided; first < lines.end; first += width) {
    const Range now = tile_at(first, lines);
    if (first + 3 * width <= lines.end) {
      for (Index lane = 0; lane < width; lane += cache_line_doubles)
        prefetch(columns.eigenvalues + first + 2 * width + lane);
    }
    const bool stay = now.size() == width && can_work_in_array(axis);
    tile.cells = {stay ? tile.planes : nullptr, first};
    if (!stay) pencil.move<Move::in>(tile, now);
    tile.clear_lookahead();
    peek_at_next_panel(axis, columns, lines, first, tile);
    if (first < first_twin) {
      solve_lines(axis, tile, eigenvalues_across(columns, now));
      work += now.size() * per_line;
    } else {
      solve_twins(axis, 0, {0, axis.cells}, load(columns.eigenvalues + first), tile);
      work += lanes * per_twins;
    }
    if (!stay) pencil.move<Move::out>(tile, now);
  }
  return work;
}

}  // namespace

Kernels kernels() { return {lanes, z_pass, y_pass, lengthwise_pass, single_line_pass, x_pass}; }

}  // namespace roofbeam::fft::cpu::ROOFBEAM_TARGET
ROOFBEAM_END_TARGET
