#include "miniapps/combi/plan/plan.hpp"

#include <fmt/format.h>

#include <set>

#include "common/base/errors.hpp"

namespace roofbeam::combi {
namespace {

std::vector<Group> checked_groups(const Scheme& scheme, std::vector<Group> groups) {
  if (groups.empty()) throw InputError("a plan needs at least one group");
  std::set<int> grids;
  for (const Group& group : groups) {
    if (std::ssize(group.parts) != scheme.dimensions() || std::ranges::min(group.parts) < 1) {
      throw InputError(fmt::format("the group '{}' needs at least one part along each of {} axes",
                                   format_decomposition(group.parts), scheme.dimensions()));
    }
    for (const int grid : group.grids) {
      if (grid < 0 || grid >= std::ssize(scheme.levels()))
        throw InputError(fmt::format("the scheme has no grid {}", grid));
      if (!grids.insert(grid).second) throw InputError(fmt::format("grid {} is given out twice", grid));
    }
  }
  return groups;
}

}  // namespace

Plan::Plan(Scheme scheme, std::vector<Group> groups, Variant variant, bool keep_solution,
           const Target& target)
    : scheme_(std::move(scheme)),
      groups_(checked_groups(scheme_, std::move(groups))),
      // Variant 1 leaves the solution with the leaders, whose parts change with the groups.
      variant_(keep_solution && variant == Variant::gather_grids ? Variant::gather_surpluses : variant),
      keeps_solution_(keep_solution),
      target_(target),
      common_(common_decomposition(groups_)) {
  if (variant < Variant::gather_grids || variant > Variant::joint)
    throw InputError(fmt::format("the variant must be 1, 2 or 3, and is {}", static_cast<int>(variant)));
  struct Holders {
    Index grids = 0;
    Index groups = 0;
    const Group* last = nullptr;
  };
  std::vector<Holders> holders(scheme_.levels().size());
  for (const Group& group : groups_) {
    first_ranks_.push_back(first_ranks_.back() + size_of(group.parts));
    for (const int grid : group.grids) {
      for (const int subspace : scheme_.below(grid)) {
        ++holders[subspace].grids;
        if (std::exchange(holders[subspace].last, &group) != &group) ++holders[subspace].groups;
      }
    }
  }
  std::vector<int> within_a_group;
  for (int subspace = 0; subspace < std::ssize(holders); ++subspace) {
    if (groups_.size() > 1 && (keep_solution || holders[subspace].groups > 1)) {
      summed_.push_back(subspace);
    } else if (keep_solution || holders[subspace].grids > 1) {
      within_a_group.push_back(subspace);
    }
  }
  exchanged_ = std::ssize(summed_);
  summed_.insert(summed_.end(), within_a_group.begin(), within_a_group.end());
}

Decomposition Plan::team_parts(Index group) const {
  Decomposition parts = groups_[group].parts;
  std::ranges::transform(parts, common_, parts.begin(), std::divides());
  return parts;
}

std::vector<Index> common_refinement(const Plan& plan, int axis) {
  const AxisLevels& along = plan.scheme().axes()[axis];
  std::set<Index> counts;
  for (const Group& group : plan.groups()) counts.insert(group.parts[axis]);
  std::set<Index> cuts{along.whole().end};
  for (const Index parts : counts) {
    for (Index part = 0; part < parts; ++part) cuts.insert(along.part(parts, part).begin);
  }
  return {cuts.begin(), cuts.end()};
}

}  // namespace roofbeam::combi
