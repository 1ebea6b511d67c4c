// Passes over lines of any layout: by the project's stages, or around cuFFT.

#include "miniapps/fft/cuda/paired_lines.hpp"
#include "miniapps/fft/cuda/tile.hpp"

namespace roofbeam::fft::cuda {
namespace {

using ForLooseLines = TileTuning<AnyStages, 256, 2, 4>;
constexpr int real_lines_of_a_tile = 2 * complex_lines_of_a_tile;
constexpr int batch_threads = 256;

template <bool IsContiguous>
ROOFBEAM_INLINE LooseLines<IsContiguous> lines_of_block(const LinesInPlanes& lines) {
  return {lines, lines.lines.begin + Index{gpu::block_index()} * real_lines_of_a_tile,
          complex_lines_of_a_tile};
}

template <bool IsContiguous, bool IsForward>
ROOFBEAM_KERNEL(ForLooseLines::threads, ForLooseLines::blocks)
transform_loose_lines(ROOFBEAM_IN_PLACE AxisView axis, ROOFBEAM_IN_PLACE LinesInPlanes lines) {
  const BlockTile<ForLooseLines> tile(axis);
  if constexpr (IsForward) {
    tile.forward(lines_of_block<IsContiguous>(lines));
  } else {
    tile.backward(lines_of_block<IsContiguous>(lines));
  }
}

ROOFBEAM_KERNEL(ForLooseLines::threads, ForLooseLines::blocks)
solve_loose_lines(ROOFBEAM_IN_PLACE AxisView axis, ROOFBEAM_IN_PLACE LinesInPlanes lines,
                  ROOFBEAM_IN_PLACE Across across) {
  const auto find_across = [&] {
    const Index own =
        Index{gpu::block_index()} * real_lines_of_a_tile + gpu::thread_index() % complex_lines_of_a_tile;
    return eigenvalues_across(across, own, own + complex_lines_of_a_tile, lines.lines.end - 1);
  };
  BlockTile<ForLooseLines>(axis).solve(lines_of_block<false>(lines), find_across, across.dropped);
}

constexpr bool moves_cells(BatchStep step) {
  return step == BatchStep::take_cells || step == BatchStep::give_cells;
}

/// A thread takes one cell, or one pair of modes.
ROOFBEAM_KERNEL(batch_threads, 1)
move_batch_values(BatchStep step, ROOFBEAM_IN_PLACE AxisView axis, ROOFBEAM_IN_PLACE LinesInPlanes lines,
                  ComplexBatch batch, ROOFBEAM_IN_PLACE Across across) {
  const LineModes modes(axis, axis.cells);
  const int items = moves_cells(step) ? axis.cells : modes.pairs();
  const auto number = static_cast<int>(gpu::global_index());
  const int line = lines.is_contiguous ? number / items : number % batch.complex_lines;
  const int i = lines.is_contiguous ? number % items : number / batch.complex_lines;
  const LooseLines<false> set(lines, lines.lines.begin, batch.complex_lines);
  if (line >= set.count || i >= items) return;
  const auto in_batch = [&](int index) {
    return batch.values +
           (lines.is_contiguous ? line * axis.cells + index : index * batch.complex_lines + line);
  };
  if (step == BatchStep::take_cells) {
    store_value(in_batch(i), modes.signed_at(i, set.cells(line).load(modes.cell_at(i))));
    return;
  }
  if (step == BatchStep::give_cells) {
    set.cells(line).store(modes.cell_at(i), modes.signed_at(i, load_value(in_batch(i))));
    return;
  }
  const int partner = modes.partner(i);
  const auto coefficients = set.modes(line);
  ModePair both = step == BatchStep::take_modes
                      ? modes.join(i, {coefficients.load(i), coefficients.load(partner)})
                      : ModePair{load_value(in_batch(i)), load_value(in_batch(partner))};
  if (step == BatchStep::give_modes) {
    both = modes.split(i, both);
    coefficients.store(i, both.low);
    coefficients.store(partner, both.high);
    return;
  }
  if (step == BatchStep::divide) {
    const Index own = lines.lines.begin + line;
    both =
        modes.divide(i, both, eigenvalues_across(across, own, own + batch.complex_lines, lines.lines.end - 1),
                     across.dropped);
  }
  store_value(in_batch(i), both.low);
  store_value(in_batch(partner), both.high);
}

gpu::LaunchShape shape_for(const AxisView& axis, const LinesInPlanes& lines) {
  return {ceil_div(lines.lines.size(), real_lines_of_a_tile), ForLooseLines::threads, shared_bytes_for(axis)};
}

}  // namespace

void transform_lines(const AxisView& axis, const LinesInPlanes& lines, bool is_forward) {
  const auto of_rows = is_forward ? transform_loose_lines<true, true> : transform_loose_lines<true, false>;
  const auto of_columns =
      is_forward ? transform_loose_lines<false, true> : transform_loose_lines<false, false>;
  gpu::launch(lines.is_contiguous ? of_rows : of_columns, shape_for(axis, lines), axis, lines);
}

void solve_lines(const AxisView& axis, const LinesInPlanes& lines, const Across& across) {
  if (are_paired(lines)) {
    solve_paired_lines(axis, lines, across);
  } else {
    gpu::launch(solve_loose_lines, shape_for(axis, lines), axis, lines, across);
  }
}

void move_batch(BatchStep step, const AxisView& axis, const LinesInPlanes& lines, const ComplexBatch& batch,
                const Across& across) {
  const Index items = Index{batch.complex_lines} * (moves_cells(step) ? axis.cells : (axis.cells + 1) / 2);
  gpu::launch(move_batch_values, {ceil_div(items, batch_threads), batch_threads}, step, axis, lines, batch,
              across);
}

}  // namespace roofbeam::fft::cuda
