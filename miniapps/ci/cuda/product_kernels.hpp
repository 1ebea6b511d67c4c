#pragma once

// What the host tells the kernels of the product. Every pointer here is into the GPU's memory.
//
// Warps add to the same entries in any order. So that every run gives the same bits, the output holds
// integers until the product ends. Their unit is the least in which no sum can overflow.

#include <cstdint>

#include "common/base/index.hpp"
#include "common/gpu/types.hpp"

namespace roofbeam::ci::cuda {

/// A part of a state's place in a fragment, with a sign. The sum of an outer item's and a lane's is the
/// whole.
using Link = std::uint32_t;
inline constexpr Link negative_link = Link{1} << 31;
inline constexpr Link no_link = Link{1} << 30;

/// Where the links of an outer item, or of a first lane, lie for each line.
struct LinkPlaces {
  Index first = 0;
  int step = 0;   ///< From one of a line's places to the next.
  int width = 0;  ///< Places from here on have no link.
};

/// Some lanes of a panel, for any of its outer items.
struct PanelStrip {
  Index matrix = 0;  ///< Its first tile.
  int matrix_tiles = 0;
  int first_line = 0;
  int depth = 0;
  int first_input_tile = 0;
  int input_tiles = 0;
  int first_output_tile = 0;
  int output_tiles = 0;
  int lanes = 0;
  LinkPlaces of_lanes;
};

/// A warp's task is one strip for one outer item. Tasks go by the items, which keeps their rows in the cache.
struct StripRun {
  Index first_task = 0;
  LinkPlaces of_outer;
  int outer_step = 0;  ///< From item to item.
  int first_strip = 0;
  int strips = 0;
};

/// A line's places among the links of an outer item and of the lanes.
struct LineOnGpu {
  int of_outer;
  int of_lane;
};

struct ForceView {
  const StripRun* runs = nullptr;
  int run_count = 0;
  const PanelStrip* strips = nullptr;
  const LineOnGpu* lines = nullptr;
  const Link* input_links = nullptr;
  const Link* output_links = nullptr;
  /// The rank's tasks, among those of its team.
  Index first_task = 0;
  Index task_step = 1;
  Index tasks = 0;
  int most_tiles = 0;  ///< Of any strip's input.
};

/// Which element of a tile stands at each of its 64 places, in the order that the tensor cores take them.
struct TilePlace {
  int to;
  int from;
};
constexpr TilePlace tile_place(int place) {
  const int group = place / 8;
  return {group / 2 + 4 * (group % 2), place % 8 / 2 + 4 * (place % 2)};
}

/// A block's fragments.
struct FixedSums {
  const double* x = nullptr;
  double* y = nullptr;
  Index inputs = 0;
  Index outputs = 0;
  std::int64_t* largest_bits = nullptr;  ///< Of any entry of x, without its sign.
  int bound_exponent = 0;  ///< No row of the matrix has a larger sum of magnitudes than 2 to this.
};

/// The rows of the basis.
struct RowsView {
  const Index* starts = nullptr;
  const std::int32_t* first_columns = nullptr;
  int count = 0;
};

struct DiagonalView {
  RowsView rows;
  const double* of_rows = nullptr;
  const double* of_columns = nullptr;
  Index first_input = 0;
  Index first_output = 0;
  Range own;  ///< The states whose term this rank adds.
};

/// Finds the unit, and sets the output to the diagonal term.
void begin_sums(const FixedSums& sums, const DiagonalView& diagonal, Index most_blocks);
void add_force(const FixedSums& sums, const ForceView& force, const gpu::Two<double>* matrices);
/// Turns the output into doubles.
void end_sums(const FixedSums& sums, Index most_blocks);

/// Adds the scale times the square of each of these states to the integers of its row and of its column.
void add_squares(const double* x, Range states, const RowsView& rows, double scale, std::int64_t* of_rows,
                 std::int64_t* of_columns, Index most_blocks);

}  // namespace roofbeam::ci::cuda
