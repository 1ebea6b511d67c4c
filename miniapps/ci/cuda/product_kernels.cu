#include <array>
#include <cmath>

#include "common/gpu/kernel.hpp"
#include "miniapps/ci/cuda/product_kernels.hpp"

namespace roofbeam::ci::cuda {
namespace {

using gpu::Stay;

constexpr int entry_threads = 256;
constexpr int warps_of_a_block = 4;
constexpr int tile_lines = 8;
constexpr int tile_lanes = 16;
constexpr std::int64_t sign_bit = INT64_MIN;
constexpr int mantissa_bits = 52;
constexpr int exponent_bias = 1023;

/// What an entry is multiplied by to make an integer, as a power of two.
ROOFBEAM_INLINE int scale_exponent(const FixedSums& sums) {
  constexpr int within_range = 1000;
  const int of_largest = static_cast<int>(*sums.largest_bits >> mantissa_bits) - exponent_bias + 1;
  return std::clamp(62 - of_largest - sums.bound_exponent, -within_range, +within_range);
}

ROOFBEAM_INLINE double two_to_the(int exponent) {
  return gpu::with_bits(std::int64_t{exponent + exponent_bias} << mantissa_bits);
}

ROOFBEAM_INLINE std::int64_t* integers_of(const FixedSums& sums) {
  return reinterpret_cast<std::int64_t*>(sums.y);
}

/// The last of so many items whose start is not beyond this.
template <class StartOf>
ROOFBEAM_INLINE int last_from(Index place, int count, const StartOf& start_of) {
  int first = 0;
  for (int left = count; left > 1; left -= left / 2) {
    if (start_of(first + left / 2) <= place) first += left / 2;
  }
  return first;
}

struct RowAndColumn {
  int row;
  Index column;
};

ROOFBEAM_INLINE RowAndColumn locate(const RowsView& rows, Index state) {
  const int row =
      last_from(state, rows.count, [&](int each) { return gpu::load<Stay::constant>(rows.starts + each); });
  return {row, rows.first_columns[row] + state - rows.starts[row]};
}

ROOFBEAM_KERNEL(entry_threads, 1) find_largest(FixedSums sums) {
  std::int64_t largest = 0;
  for (Index i = gpu::global_index(); i < sums.inputs; i += gpu::global_threads())
    largest = std::max(largest, gpu::bits_of(sums.x[i]) & ~sign_bit);
  for (int distance = gpu::warp_lanes / 2; distance > 0; distance /= 2)
    largest = std::max(largest, gpu::from_lane_after(largest, distance));
  if (gpu::lane_index() == 0) gpu::atomic_max(sums.largest_bits, largest);
}

/// A warp takes a stretch of states, and so seldom has to search for their row.
ROOFBEAM_KERNEL(entry_threads, 1) set_diagonal(FixedSums sums, DiagonalView diagonal, Index of_a_warp) {
  const double scale = two_to_the(scale_exponent(sums));
  const Index first = gpu::global_index() / gpu::warp_lanes * of_a_warp;
  const RowsView& rows = diagonal.rows;
  Index row_end = 0;
  Index to_column = 0;
  double of_row = 0;
  for (Index i = first + gpu::lane_index(); i < std::min(sums.outputs, first + of_a_warp);
       i += gpu::warp_lanes) {
    const Index state = diagonal.first_output + i;
    double term = 0;
    if (diagonal.own.contains(state)) {
      if (state >= row_end) {
        const auto [row, column] = locate(rows, state);
        row_end = rows.starts[row + 1];
        to_column = column - state;
        of_row = diagonal.of_rows[row];
      }
      term = (of_row + diagonal.of_columns[state + to_column]) * sums.x[state - diagonal.first_input];
    }
    integers_of(sums)[i] = gpu::nearest_integer(term * scale);
  }
}

ROOFBEAM_KERNEL(entry_threads, 1) make_doubles(FixedSums sums) {
  const double largest = gpu::with_bits(*sums.largest_bits);
  const double unit = two_to_the(-scale_exponent(sums)) + 0 * largest;  // A NaN unless all of x is finite.
  for (Index i = gpu::global_index(); i < sums.outputs; i += gpu::global_threads())
    sums.y[i] = unit * static_cast<double>(integers_of(sums)[i]);
}

ROOFBEAM_KERNEL(entry_threads, 1)
sum_squares(const double* x, Range states, RowsView rows, double scale, std::int64_t* of_rows,
            std::int64_t* of_columns) {
  for (Index i = gpu::global_index(); i < states.size(); i += gpu::global_threads()) {
    const auto [row, column] = locate(rows, states.begin + i);
    const std::int64_t square = gpu::nearest_integer(scale * x[i] * x[i]);
    gpu::atomic_add(of_rows + row, square);
    gpu::atomic_add(of_columns + column, square);
  }
}

ROOFBEAM_INLINE double signed_by(Link link, double value) {
  return gpu::with_bits(gpu::bits_of(value) ^
                        static_cast<std::int64_t>(std::uint64_t{link & negative_link} << 32));
}
ROOFBEAM_INLINE Link place_in(Link link) { return link & (no_link - 1); }

/// One warp's strip of one outer item, 16 lanes at a time. In each tile, thread 4g + t has the lanes g and g
/// + 8 of the lines t and t + 4, both of the input and of the result.
class WarpTask {
 public:
  using TileLinks = std::array<Link, 4>;

  ROOFBEAM_INLINE WarpTask(const ForceView& force, Index task) : lines_(force.lines) {
    const StripRun run =
        force.runs[last_from(task, force.run_count, [&](int each) { return force.runs[each].first_task; })];
    const auto within = static_cast<std::uint32_t>(task - run.first_task);
    strip = force.strips[run.first_strip + within % run.strips];
    outer_ = run.of_outer;
    outer_.first += Index{within / run.strips} * run.outer_step;
  }

  ROOFBEAM_INLINE TileLinks links_of(const Link* links, int tile, int first_lane) const {
    TileLinks found{};
    ROOFBEAM_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int line = tile * tile_lines + 4 * half + gpu::lane_index() % 4;
      const LineOnGpu places = lines_[strip.first_line + line];
      const bool exists =
          line < strip.depth && places.of_outer < outer_.width && places.of_lane < strip.of_lanes.width;
      const Link of_outer =
          exists ? gpu::load<Stay::constant>(links + outer_.first + Index{places.of_outer} * outer_.step)
                 : no_link;
      const Link* const of_lanes = links + strip.of_lanes.first + Index{places.of_lane} * strip.of_lanes.step;
      ROOFBEAM_UNROLL
      for (int second = 0; second < 2; ++second) {
        const int lane = first_lane + gpu::lane_index() / 4 + 8 * second;
        const Link of_lane =
            exists && lane < strip.lanes ? gpu::load<Stay::constant>(of_lanes + lane) : no_link;
        found[2 * half + second] = (of_outer + of_lane) | ((of_outer | of_lane) & no_link);
      }
    }
    return found;
  }

  PanelStrip strip;

 private:
  const LineOnGpu* lines_;
  LinkPlaces outer_;
};

ROOFBEAM_INLINE gpu::TileValues take(const double* x, const WarpTask::TileLinks& links) {
  gpu::TileValues values{};
  ROOFBEAM_UNROLL
  for (int i = 0; i < 4; ++i) {
    if ((links[i] & no_link) == 0)
      values[i] = signed_by(links[i], gpu::load<Stay::constant>(x + place_in(links[i])));
  }
  return values;
}

ROOFBEAM_INLINE void put(std::int64_t* y, const WarpTask::TileLinks& links, const gpu::TileValues& values,
                         double scale) {
  ROOFBEAM_UNROLL
  for (int i = 0; i < 4; ++i) {
    if ((links[i] & no_link) == 0)
      gpu::atomic_add(y + place_in(links[i]), gpu::nearest_integer(signed_by(links[i], values[i]) * scale));
  }
}

/// It holds so many `Tiles` of the input, which sets its registers, and so how many warps run at once. Where
/// that is all of a strip and the output is the input, their links serve twice.
template <int Tiles, bool ReusesLinks>
ROOFBEAM_KERNEL(warps_of_a_block* gpu::warp_lanes, 1)
add_panels(FixedSums sums, ForceView force, const gpu::Two<double>* matrices) {
  const Index turn = gpu::global_index() / gpu::warp_lanes;
  if (turn >= force.tasks) return;
  const WarpTask task(force, force.first_task + turn * force.task_step);
  const PanelStrip& strip = task.strip;
  const double scale = two_to_the(scale_exponent(sums));
  const auto multiply_held = [&](int first_lane, int first_held, int held) {
    std::array<WarpTask::TileLinks, Tiles> links{};
    std::array<gpu::TileValues, Tiles> input{};
    ROOFBEAM_UNROLL
    for (int k = 0; k < Tiles; ++k) {
      if (k < held) links[k] = task.links_of(force.input_links, first_held + k, first_lane);
    }
    ROOFBEAM_UNROLL
    for (int k = 0; k < Tiles; ++k) {
      if (k < held) input[k] = take(sums.x, links[k]);
    }
    const auto product_for = [&](int tile) {
      const gpu::Two<double>* const row =
          matrices + (strip.matrix + Index{tile} * strip.matrix_tiles + first_held) * gpu::warp_lanes +
          gpu::lane_index();
      gpu::TileValues product{};
      ROOFBEAM_UNROLL
      for (int k = 0; k < Tiles; ++k) {
        if (k < held)
          gpu::multiply_tiles(input[k], gpu::load<Stay::constant>(row + Index{k} * gpu::warp_lanes), product);
      }
      return product;
    };
    if constexpr (ReusesLinks) {
      ROOFBEAM_UNROLL
      for (int n = 0; n < Tiles; ++n) {
        if (n < held) put(integers_of(sums), links[n], product_for(first_held + n), scale);
      }
    } else {
      for (int tile = strip.first_output_tile; tile < strip.first_output_tile + strip.output_tiles; ++tile)
        put(integers_of(sums), task.links_of(force.output_links, tile, first_lane), product_for(tile), scale);
    }
  };
  for (int first_lane = 0; first_lane < strip.lanes; first_lane += tile_lanes) {
    for (int done = 0; done < strip.input_tiles; done += Tiles)
      multiply_held(first_lane, strip.first_input_tile + done,
                    std::min(int{Tiles}, strip.input_tiles - done));
  }
}

gpu::LaunchShape over_entries(Index count, Index most_blocks) {
  return {std::min(most_blocks, ceil_div(count, entry_threads)), entry_threads};
}

}  // namespace

void begin_sums(const FixedSums& sums, const DiagonalView& diagonal, Index most_blocks) {
  gpu::clear(sums.largest_bits, sizeof(std::int64_t));
  gpu::launch(find_largest, over_entries(sums.inputs, most_blocks), sums);
  const gpu::LaunchShape shape = over_entries(sums.outputs, most_blocks);
  if (shape.blocks == 0) return;
  const Index warps = shape.blocks * shape.threads / gpu::warp_lanes;
  gpu::launch(set_diagonal, shape, sums, diagonal, round_up(ceil_div(sums.outputs, warps), gpu::warp_lanes));
}

void add_force(const FixedSums& sums, const ForceView& force, const gpu::Two<double>* matrices) {
  auto* kernel = add_panels<8, false>;
  if (force.input_links == force.output_links && force.most_tiles <= 8)
    kernel = force.most_tiles <= 4 ? add_panels<4, true> : add_panels<8, true>;
  gpu::launch(kernel, {ceil_div(force.tasks, warps_of_a_block), warps_of_a_block * gpu::warp_lanes}, sums,
              force, matrices);
}

void end_sums(const FixedSums& sums, Index most_blocks) {
  gpu::launch(make_doubles, over_entries(sums.outputs, most_blocks), sums);
}

void add_squares(const double* x, Range states, const RowsView& rows, double scale, std::int64_t* of_rows,
                 std::int64_t* of_columns, Index most_blocks) {
  gpu::launch(sum_squares, over_entries(states.size(), most_blocks), x, states, rows, scale, of_rows,
              of_columns);
}

}  // namespace roofbeam::ci::cuda
