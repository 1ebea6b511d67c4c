// The three passes of a large field: its planes forward, the solve along x, and its planes back.

#include "miniapps/fft/cuda/paired_lines.hpp"
#include "miniapps/fft/cuda/tile.hpp"

namespace roofbeam::fft::cuda {
namespace {

/// Four blocks would leave too few registers for radices that the compiler does not know.
using ForAnyLines = TileTuning<AnyStages, 256, 3, 4>;

using For256 = TileTuning<KnownStages<8, 8, 4>, 256, 4, 4>;
using For384InPlanes = TileTuning<KnownStages<6, 8, 8>, 256, 4, 3>;
using For384AlongX = TileTuning<KnownStages<8, 8, 6>, 384, 2, 4>;
using For512 = TileTuning<KnownStages<8, 8, 8>, 512, 2, 4>;

constexpr int tile_lines = complex_lines_of_a_tile;

template <class For384, class Use>
void with_tuning_for(const AxisView& one, const AxisView& other, const Use& use) {
  const auto serves = [&]<class Tuning>(Tuning tuning) {
    if (!Tuning::are_those_of(one) || !Tuning::are_those_of(other)) return false;
    use(tuning);
    return true;
  };
  if (!serves(For256()) && !serves(For384()) && !serves(For512())) use(ForAnyLines());
}

/// The lines of one of the tiles that share so many.
constexpr int lines_in_tile(int all, int tile) {
  return all % tile_lines == 0 ? tile_lines : std::min(int{tile_lines}, all - tile * tile_lines);
}
constexpr int tiles_for(int lines) { return (lines + tile_lines - 1) / tile_lines; }

template <class Tuning>
ROOFBEAM_KERNEL(Tuning::threads, Tuning::blocks)
solve_along_x(ROOFBEAM_IN_PLACE AxisView axis, Stored* values, int step, int lines,
              ROOFBEAM_IN_PLACE Across across) {
  const int first = gpu::block_index() * tile_lines;
  BlockTile<Tuning>(axis).solve(
      PairedColumns<Stay::usual, Stay::usual>{values + first, step, lines_in_tile(lines, gpu::block_index())},
      [&] {
        const Index own = first + gpu::opaque(gpu::thread_index()) % tile_lines;
        return eigenvalues_across(across, 2 * own, 2 * own + 1, Index{2} * lines - 1);
      },
      across.dropped);
}

/// A plane's first transform reads what is not needed again, and its second writes such values.
template <class Tuning, bool IsForward, bool IsFirst>
ROOFBEAM_INLINE void transform_plane_tile(const WholePlanes& field, int plane, int tile) {
  constexpr Stay read = IsFirst ? Stay::passing : Stay::shared;
  constexpr Stay written = IsFirst ? Stay::usual : Stay::passing;
  const int rows = Tuning::cells(field.y);
  const int columns = Tuning::cells(field.z);
  const Index start = Index{plane} * rows * columns;
  const auto run = [](const AxisView& axis, const auto& lines) {
    if constexpr (IsForward) {
      BlockTile<Tuning>(axis).forward(lines);
    } else {
      BlockTile<Tuning>(axis).backward(lines);
    }
  };
  if constexpr (IsForward == IsFirst) {
    const Index first = start + 2 * tile_lines * tile * columns;
    run(field.z, PairedRows<read, written>{(IsForward ? field.f : field.u) + first, field.u + first, columns,
                                           lines_in_tile(rows / 2, tile)});
  } else {
    run(field.y, PairedColumns<read, written>{reinterpret_cast<Stored*>(field.u + start) + tile_lines * tile,
                                              columns / 2, lines_in_tile(columns / 2, tile)});
  }
}

/// Tickets give out the first transform of a plane, and then the second of the plane `lag` before it. So a
/// block waits only for blocks that have started, in whatever order the GPU starts them. Without the fences,
/// the answer is wrong on a GPU and right in emulation.
template <class Tuning, bool IsForward>
ROOFBEAM_KERNEL(Tuning::threads, Tuning::blocks)
transform_whole_planes(ROOFBEAM_IN_PLACE WholePlanes field, int lag) {
  int& ticket = *gpu::shared_memory<int>();
  const bool leads = gpu::thread_index() == 0;
  if (leads) ticket = gpu::atomic_add(field.counters, 1);
  gpu::sync_block();
  const int along_z = tiles_for(Tuning::cells(field.y) / 2);
  const int along_y = tiles_for(Tuning::cells(field.z) / 2);
  const int first_tiles = IsForward ? along_z : along_y;
  const int plane = ticket / (along_z + along_y);
  const int tile = ticket % (along_z + along_y);
  if (tile < first_tiles && plane < field.planes) {
    transform_plane_tile<Tuning, IsForward, true>(field, plane, tile);
    gpu::sync_for_other_blocks();
    if (gpu::thread_index() != 0) return;
    gpu::fence();
    gpu::atomic_add(field.counters + 1 + ticket / (along_z + along_y), 1);  // Afresh, for lack of registers.
  } else if (tile >= first_tiles && plane >= lag) {
    if (leads) {
      gpu::wait_until_at_least(field.counters + 1 + plane - lag, first_tiles);
      gpu::fence();
    }
    gpu::sync_for_other_blocks();
    transform_plane_tile<Tuning, IsForward, false>(field, plane - lag, tile - first_tiles);
  }
}

}  // namespace

void solve_paired_lines(const AxisView& axis, const LinesInPlanes& lines, const Across& across) {
  const int complex_lines = to_int(lines.lines.size() / 2);
  with_tuning_for<For384AlongX>(axis, axis, [&]<class Tuning>(Tuning /*tuning*/) {
    gpu::launch(solve_along_x<Tuning>, {tiles_for(complex_lines), Tuning::threads, shared_bytes_for(axis)},
                axis, reinterpret_cast<Stored*>(lines.cells.of_first.first), to_int(lines.cells.step / 2),
                complex_lines, across);
  });
}

void transform_planes(const WholePlanes& field, bool is_forward, const GpuTraits& gpu) {
  const Index tiles = tiles_for(field.y.cells / 2) + tiles_for(field.z.cells / 2);
  const Index planes_in_cache = gpu.cache_bytes / 5 / (double_bytes * field.y.cells * field.z.cells);
  with_tuning_for<For384InPlanes>(field.y, field.z, [&]<class Tuning>(Tuning /*tuning*/) {
    // As many planes as the blocks in flight cover, so that few of those wait.
    const Index lag =
        std::max<Index>(1, std::min(Tuning::blocks * gpu.multiprocessors / tiles, planes_in_cache));
    gpu::launch(is_forward ? transform_whole_planes<Tuning, true> : transform_whole_planes<Tuning, false>,
                {(field.planes + lag) * tiles, Tuning::threads,
                 std::max(shared_bytes_for(field.y), shared_bytes_for(field.z))},
                field, to_int(lag));
  });
}

}  // namespace roofbeam::fft::cuda
