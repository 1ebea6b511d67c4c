#include "miniapps/fft/plan/process_grid.hpp"

#include <vector>

#include "common/base/work.hpp"

namespace roofbeam::fft {
namespace {

/// The values in the pencils of the largest rank.
struct LargestPencils {
  LargestPencils(const Shape& shape, const PencilGrid& grid) {
    const auto [nx, ny, nz] = shape;
    z = real(ceil_div(nx, grid.rows) * ceil_div(ny, grid.columns) * nz);
    y = real(ceil_div(nx, grid.rows) * ny * ceil_div(nz, grid.columns));
    x = real(nx * ceil_div(ny, grid.rows) * ceil_div(nz, grid.columns));
  }

  double z;
  double y;
  double x;
};

double rough_bytes(const Shape& shape, const PencilGrid& grid) {
  const LargestPencils values(shape, grid);
  return real(program_bytes) + real(double_bytes) * (2 * values.z + values.y + values.x);
}

/// Of a group whose ranks are `stride` apart, how many share the memory of a member's node.
Index members_on_node(Index members, Index stride, const PencilGrid& grid, Index sharing_ranks) {
  if (grid.size() <= sharing_ranks) return members;
  const Index most = std::clamp<Index>(sharing_ranks / stride, 1, members);
  const bool straddles_nodes = stride == 1 && sharing_ranks % members != 0 && members % sharing_ranks != 0;
  return straddles_nodes ? ceil_div(most, 2) : most;
}

/// Of the busiest rank. It uses no probed machine, so that a dry run anywhere chooses as the real run will.
double rough_nanoseconds(const Shape& shape, const PencilGrid& grid, Index sharing_ranks) {
  constexpr double transform = 1;  // For each value, there and back.
  constexpr double transfer = 2;
  constexpr double message = 4000;
  constexpr double hand_over = 400;
  const LargestPencils values(shape, grid);
  const auto transpose = [&](double moved, Index members, Index stride) {
    const Index near = members_on_node(members, stride, grid, sharing_ranks);
    const double far = real(members - near);
    // Messages are a pass of their own, and a split row keeps two from being fused.
    const bool adds_pass = far > 0 || (stride == 1 && grid.columns > 1);
    return real(near - 1) * hand_over + far * message +
           moved * ((adds_pass ? transform : 0) + transfer * far / real(members));
  };
  return transform * (values.z + values.y + values.x) +
         transpose(std::max(values.z, values.y), grid.columns, 1) +
         transpose(std::max(values.y, values.x), grid.rows, grid.columns);
}

/// Each has as many rows as its columns leave room for, or the reverse, and no more than there is to split.
void add_widest_grids(const Shape& shape, Index ranks, std::vector<PencilGrid>& grids) {
  const auto [nx, ny, nz] = shape;
  const Index most_rows = nx == 1 ? 1 : std::max(nx, ny);
  const Index most_columns = nx * ny == 1 ? 1 : std::max(ny, nz);
  for (Index side = 1; side * side <= ranks; ++side) {
    grids.push_back({std::min(ranks / side, most_rows), std::min(side, most_columns)});
    grids.push_back({std::min(side, most_rows), std::min(ranks / side, most_columns)});
  }
}

}  // namespace

PencilGrid choose_grid(const Shape& shape, Index ranks, Index sharing_ranks) {
  constexpr double tolerated_memory = 1.15;
  std::vector<PencilGrid> grids;
  add_widest_grids(shape, std::max<Index>(ranks, 1), grids);
  add_widest_grids(shape, ranks - ranks % sharing_ranks, grids);  // Without a node that is partly filled.
  const auto bytes = [&](const PencilGrid& grid) { return rough_bytes(shape, grid); };
  const double least_bytes = bytes(std::ranges::min(grids, {}, bytes));
  std::erase_if(grids, [&](const PencilGrid& grid) { return bytes(grid) > tolerated_memory * least_bytes; });
  return std::ranges::min(grids, {}, [&](const PencilGrid& grid) {
    // A single row cuts z's modes into the narrowest parts, whose lines are moved singly.
    const bool is_one_row = grid.rows == 1 && grid.columns > 1 && shape[0] > 1;
    const double time = rough_nanoseconds(shape, grid, sharing_ranks) * (is_one_row ? 1.25 : 1);
    // Idle ranks must save more than the estimate may be off: a twentieth, and 0.1 ms.
    return grid.size() < ranks ? 1.05 * time + 100'000 : time;
  });
}

}  // namespace roofbeam::fft
