#pragma once

// Who owns what, as arithmetic: no MPI and no data.
//
// Rank r * columns + c is at row r and column c of the process grid. It holds, in turn,
//   a z pencil: part r of x, part c of y, all of z          (f and u)
//   a y pencil: part r of x, all of y, part c of z's modes
//   an x pencil: all of x, part r of y's modes, part c of z's modes.
// Every transform takes n reals to n reals, so all three tile the same box. Ranks beyond the grid hold
// nothing.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "common/poisson/problem.hpp"
#include "common/system/target.hpp"
#include "miniapps/fft/plan/plane_format.hpp"
#include "miniapps/fft/plan/process_grid.hpp"
#include "miniapps/fft/plan/radices.hpp"

namespace roofbeam::fft {

/// `radix` means the project's kernels.
enum class Transforms : std::uint8_t { radix, fftw };
inline constexpr std::array<std::string_view, 2> transforms_names{"radix", "fftw"};

enum class TransposeKind : std::uint8_t { pipelined, alltoall };
inline constexpr std::array<std::string_view, 2> transpose_names{"pipelined", "alltoall"};

enum class Direction : std::uint8_t { forward, backward };

/// What the user may decide. What is unset, the plan chooses.
struct Choices {
  poisson::Operator op = poisson::Operator::spectral;
  Transforms transforms = Transforms::radix;
  TransposeKind transpose = TransposeKind::pipelined;
  std::optional<PencilGrid> grid;
  std::optional<Index> chunks;
};

/// The same on every rank.
class Plan {
 public:
  /// Throws InputError for a problem or choices that cannot work.
  Plan(const poisson::Problem& problem, const Choices& choices, Index ranks, const Target& target);

  const poisson::Problem& problem() const { return problem_; }
  poisson::Operator op() const { return choices_.op; }
  Transforms transforms() const { return choices_.transforms; }
  TransposeKind transpose() const { return choices_.transpose; }
  const PencilGrid& grid() const { return grid_; }
  Index ranks() const { return ranks_; }
  /// Those that have no part of any pencil.
  Index idle_ranks() const;
  const Target& target() const { return target_; }
  int threads() const { return target_.threads; }
  /// As many of them as a pass over the largest pencil is worth.
  int team() const { return team_; }
  /// Those that get any of so many lines, or any planes of a fused pass.
  int team_for_lines(Index lines) const;
  int fused_team() const { return to_int(std::min<Index>(team_, x_cells(0).size())); }
  /// Of the pencils, and so of the messages.
  const PlaneFormat& format() const { return format_; }
  /// Nothing where FFTW or cuFFT transforms the axis.
  const std::optional<std::vector<int>>& radices(int axis) const { return radices_[axis]; }
  /// Each thread takes `batch` planes at a time through the z and y transforms, within its cache. On a GPU,
  /// one launch takes them all.
  bool fused() const { return fused_; }
  Index batch() const { return batch_; }
  /// The fused pass has its vectors along the z lines, and does y's first butterflies as it finishes them.
  bool lengthwise() const { return lengthwise_; }
  /// The field is one line along z, and is transformed lengthwise. Nothing is done along y.
  bool single_line() const { return single_line_; }
  /// A lengthwise pass leaves the cosine and the sine of a periodic z mode side by side. They have one
  /// eigenvalue, so along a periodic x or y they stay one complex line. So many of z's modes, the last, do.
  Index twinned_modes(int axis) const;
  /// The x pencil lies in u, but for a few planes.
  bool works_in_solution() const { return fused_ && grid_.size() == 1 && !target_.is_gpu(); }
  /// All three pencils are u itself.
  bool works_in_place() const { return grid_.size() == 1 && target_.is_gpu(); }
  /// Whether the y pencil, or the x pencil, lies where the other ranks of a node fill and read it in place.
  bool shares_y_pencil() const { return transposes_in_place() && grid_.columns > 1; }
  bool shares_x_pencil() const {
    return transposes_in_place() && grid_.rows > 1 && grid_.columns < target_.sharing_ranks();
  }
  /// The x pencil also holds messages between z and y, so its sharers must wait until that is over.
  bool lends_shared_pencil() const { return shares_x_pencil() && grid_.columns > 1; }
  /// A pencil's parts travel in this many chunks, cut between planes.
  Index chunks() const { return chunks_; }
  /// Where a rank has more bytes than this, what a pass writes has left the caches before the next reads it.
  Index cached_bytes() const;
  /// A transform finishes runs of at most this many values one after another, within the first-level cache.
  Index cached_tile_values() const { return target_.first_cache_bytes / 2 / double_bytes; }

  Index row_of(Index rank) const { return rank / grid_.columns; }
  Index column_of(Index rank) const { return rank % grid_.columns; }
  bool is_in_grid(Index rank) const { return rank < grid_.size(); }
  Range x_cells(Index row) const { return part_of_row(0, row); }
  Range y_cells(Index column) const { return share(problem_.axes[1].cells, grid_.columns, column); }
  Range y_modes(Index row) const { return part_of_row(1, row); }
  Range z_modes(Index column) const { return share(problem_.axes[2].cells, grid_.columns, column); }
  Box z_pencil(Index rank) const {
    return {x_cells(row_of(rank)), y_cells(column_of(rank)), Range{0, problem_.axes[2].cells}};
  }
  /// That the rank transforms along each axis.
  Shape lines_of(Index rank) const {
    const Shape cells = shape_of(z_pencil(rank));
    const Index columns = z_modes(column_of(rank)).size();
    return {y_modes(row_of(rank)).size() * columns, cells[0] * columns, cells[0] * cells[1]};
  }

 private:
  Range part_of_row(int axis, Index row) const {
    const Index cells = problem_.axes[axis].cells;
    return row < grid_.rows ? share(cells, grid_.rows, row) : Range{cells, cells};
  }
  bool transposes_in_place() const {
    return transpose() == TransposeKind::pipelined && target_.sharing_ranks() > 1;
  }
  void plan_for_gpu();
  void choose_team();
  void choose_fusion();
  void choose_radices();
  void choose_chunks();

  poisson::Problem problem_;
  Choices choices_;
  Target target_;
  PlaneFormat format_;
  Index ranks_;
  PencilGrid grid_;
  int team_ = 1;
  std::array<std::optional<std::vector<int>>, 3> radices_;
  bool fused_ = false;
  bool lengthwise_ = false;
  bool single_line_ = false;
  Index batch_ = 1;
  Index chunks_ = 1;
};

}  // namespace roofbeam::fft
