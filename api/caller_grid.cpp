#include "api/caller_grid.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "common/parallel/redistribution.hpp"

namespace roofbeam {

Box CallerGrid::whole() const {
  const Shape sides = for_solver(shape_, Index{1});
  return {Range{0, sides[0]}, Range{0, sides[1]}, Range{0, sides[2]}};
}

std::vector<Box> CallerGrid::gather_tiles(const Communicator& world, const std::vector<Range>& box) const {
  if (world.first_rank_where(!box.empty()) == world.size()) return {};
  world.agree([&] {
    if (box.size() != shape_.size())
      throw InputError(fmt::format("the box of rank {} has {} axes, and the grid has {}", world.rank(),
                                   box.size(), shape_.size()));
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      if (box[axis].begin < 0 || box[axis].end < box[axis].begin || box[axis].end > shape_[axis]) {
        constexpr std::array ordinals{"first", "second", "third"};
        throw InputError(fmt::format("the box of rank {} does not lie within the {} cells of the {} axis",
                                     world.rank(), shape_[axis], ordinals.at(axis)));
      }
    }
  });
  std::vector<Box> boxes = gather_boxes(world, for_solver(box, Range{0, 1}));
  world.agree([&] {
    for (int peer = world.rank() + 1; peer < world.size(); ++peer) {
      if (volume(common_part(boxes[world.rank()], boxes[peer])) > 0)
        throw InputError(fmt::format("the boxes of ranks {} and {} overlap", world.rank(), peer));
    }
  });
  Index covered = 0;
  for (const Box& each : boxes) covered += volume(each);
  if (covered != volume(whole()))
    throw InputError(
        fmt::format("the ranks' boxes cover {} of the grid's {} cells", covered, volume(whole())));
  return boxes;
}

void CallerGrid::require_values(std::string_view name, const Box& box, std::span<const double> field,
                                bool must_be_positive) const {
  const auto bad = std::ranges::find_if_not(
      field, [&](double value) { return std::isfinite(value) && (value > 0 || !must_be_positive); });
  if (bad == field.end()) return;
  const Shape cell = cell_at(box, bad - field.begin());
  throw InputError(fmt::format("{} must be {}, and holds {} at [{}], counted from 0", name,
                               must_be_positive ? "positive and finite" : "finite", *bad,
                               fmt::join(for_caller(cell), ", ")));
}

}  // namespace roofbeam
