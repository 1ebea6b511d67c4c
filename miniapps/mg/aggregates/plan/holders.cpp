#include "miniapps/mg/aggregates/plan/holders.hpp"

#include <cmath>
#include <tuple>

namespace roofbeam::mg::aggregates {

Holders::Holders(const Plan& plan, const Shape& spacing)
    : plan_(&plan), occupied_(plan.levels().front().active_ranks()), spacing_(spacing) {}

Shape Holders::shape() const {
  return {ceil_div(occupied_[0], spacing_[0]), ceil_div(occupied_[1], spacing_[1]),
          ceil_div(occupied_[2], spacing_[2])};
}

int Holders::holder_of(int rank) const {
  if (!plan_->is_on_grid(rank)) return are_all() ? rank : no_rank;
  Shape position = plan_->position_of(rank);
  for (int axis = 0; axis < 3; ++axis) position[axis] -= position[axis] % spacing_[axis];
  return to_int(plan_->rank_at(position));
}

std::vector<int> Holders::members_of(int holder, const Holders& finer) const {
  const Shape first = plan_->position_of(holder);
  const auto end = [&](int axis) { return std::min(first[axis] + spacing_[axis], plan_->grid()[axis]); };
  std::vector<int> members;
  for (Index x = first[0]; x < end(0); x += finer.spacing_[0]) {
    for (Index y = first[1]; y < end(1); y += finer.spacing_[1]) {
      for (Index z = first[2]; z < end(2); z += finer.spacing_[2])
        members.push_back(to_int(plan_->rank_at({x, y, z})));
    }
  }
  return members;
}

/// Most of what the ranks' borders cut is cut there.
void Holders::merge_thinnest_axis() {
  int thinnest = 0;
  double least = HUGE_VAL;
  for (int axis = 0; axis < 3; ++axis) {
    const double side = plan_->levels().front().axes[axis].grid.length / real(shape()[axis]);
    if (shape()[axis] > 1 && side < least) std::tie(thinnest, least) = std::pair(axis, side);
  }
  spacing_[thinnest] *= 2;
}

Holders Holders::next(Index fine_nodes, Index nodes) const {
  constexpr Index fewest_nodes = 500;
  constexpr Index least_shrinking = 3;
  // Slow coarsening may have other causes than the borders, and must not gather the problem.
  const Index most_nodes = std::max<Index>(8000, volume(plan_->levels().front().owned({})) / 8);
  Holders next = *this;
  const auto ranks = [&] { return volume(next.shape()); };
  if (ranks() > 1 && has_stalled(fine_nodes, nodes)) next.merge_thinnest_axis();
  const bool is_slow = least_shrinking * nodes > fine_nodes;
  while (ranks() > 1) {
    const bool may_help = is_slow && 8 * ranks() > volume(shape()) && 2 * nodes <= most_nodes * ranks();
    if (nodes >= fewest_nodes * ranks() && !may_help) break;
    next.merge_thinnest_axis();
  }
  return next;
}

}  // namespace roofbeam::mg::aggregates
