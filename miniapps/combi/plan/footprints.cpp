#include "miniapps/combi/plan/footprints.hpp"

#include <numeric>

#include "common/base/thread_bound.hpp"

namespace roofbeam::combi {
namespace {

/// To save fewer values, no rank is left idle.
constexpr double values_worth_saving = 1 << 18;

bool is_clearly_less(double values, double than) { return 1.12 * values + values_worth_saving < than; }

/// Some sizes up to this one, which lie a few percent apart and include all small ones.
std::vector<Index> sizes_to_try(Index most) {
  constexpr Index most_odd_factor = 63;
  std::vector<Index> sizes;
  for (Index odd = 1; odd <= most_odd_factor; odd += 2) {
    for (Index size = odd; size <= most; size *= 2) sizes.push_back(size);
  }
  return sizes;
}

}  // namespace

Footprints::Footprints(const Scheme& scheme, std::vector<int> grids, const Choices& choices)
    : scheme_(scheme), grids_(std::move(grids)), choices_(choices) {
  std::ranges::sort(grids_, std::greater(), [&](int grid) { return scheme.grid_points(grid); });
  for (const int grid : grids_) grid_points_ += real(scheme.grid_points(grid));
  const auto sum_of = [](const Level& level) { return std::accumulate(level.begin(), level.end(), 0); };
  const int finest = sum_of(std::ranges::max(scheme.levels(), {}, sum_of));
  for (int member = 0; member < std::ssize(scheme.levels()); ++member) {
    if (choices.recovery == Recovery::none && sum_of(scheme.levels()[member]) == finest) continue;
    summed_.push_back(member);
    summed_points_ += real(scheme.subspace_points(member));
  }
}

/// By the level above the coarsest. Some parts in the middle stand for all.
const std::vector<double>& Footprints::mean_held(int axis, Index parts) {
  std::vector<double>& held = held_[{axis, parts}];
  if (!held.empty()) return held;
  const AxisLevels& along = scheme_.axes()[axis];
  const Index sampled = std::min<Index>(parts, 256);
  held.resize(along.finest - along.coarsest + 1);
  for (Index i = 0; i < sampled; ++i) {
    const Range own = along.part(parts, (parts - sampled) / 2 + i);
    for (int level = along.coarsest; level <= along.finest; ++level)
      held[level - along.coarsest] += real(along.held(own, level).size()) / real(sampled);
  }
  return held;
}

const RankValues& Footprints::holding(const Decomposition& parts) {
  const auto [known, is_new] = holdings_.try_emplace(parts);
  RankValues& found = known->second;
  if (!is_new) return found;
  const int dimensions = scheme_.dimensions();
  // By the axis and the level.
  using ByLevel = std::array<std::array<double, highest_level + 1>, most_dimensions>;
  ByLevel of_subspace{};
  ByLevel of_grid{};
  ByLevel share_of_ghosts{};
  for (int axis = 0; axis < dimensions; ++axis) {
    const AxisLevels& along = scheme_.axes()[axis];
    double held = 0;
    for (int level = along.coarsest; level <= along.finest; ++level) {
      of_subspace[axis][level] = mean_held(axis, parts[axis])[level - along.coarsest];
      of_grid[axis][level] = held += of_subspace[axis][level];
      share_of_ghosts[axis][level] =
          1 - real(along.held_up_to(along.whole(), level)) / real(parts[axis]) / held;
    }
  }
  const auto product = [&](const ByLevel& points, int member) {
    double values = 1;
    for (int axis = 0; axis < dimensions; ++axis) values *= points[axis][scheme_.levels()[member][axis]];
    return values;
  };
  std::array<double, most_dimensions> ghosts{};
  for (const int grid : grids_) {
    const double values = product(of_grid, grid);
    found.grids += values;
    for (int axis = 0; axis < dimensions; ++axis)
      ghosts[axis] += values * share_of_ghosts[axis][scheme_.levels()[grid][axis]];
  }
  found.ghosts_along_an_axis = std::ranges::max(ghosts);
  for (const int subspace : summed_) found.sparse_grid += product(of_subspace, subspace);
  return found;
}

double Footprints::values(const Decomposition& parts, double share, Index groups, Index leaders) {
  const RankValues& held = holding(parts);
  const bool keeps = choices_.recovery != Recovery::none;
  const double exchanged = groups > 1 && keeps ? summed_points_ : summed_points_ * (1 - 1 / real(groups));
  return largest_rank_values(
      {share * held.grids, held.sparse_grid, share * held.ghosts_along_an_axis, exchanged / real(leaders)},
      size_of(parts), size_of(parts) / leaders, choices_.variant, keeps);
}

double Footprints::largest_share(Index groups) {
  const auto [known, is_new] = shares_.try_emplace(groups);
  if (is_new) {
    std::vector<double> points;
    points.reserve(grids_.size());
    for (const int grid : grids_) points.push_back(real(scheme_.grid_points(grid)));
    ThreadPhases side_by_side(to_int(groups));
    side_by_side.add_queue(points);
    known->second = 1 / (side_by_side.thread_use() * real(groups));
  }
  return known->second;
}

Decomposition Footprints::split(Index size, Index ranks) {
  Decomposition& chosen = splits_[size];
  if (!chosen.empty()) return chosen;
  const auto values_of = [&](Index some) {
    return values(decompose(scheme_, some), real(size) / real(ranks), ceil_div(ranks, size), some);
  };
  const Index best = std::ranges::min(sizes_to_try(size), {}, values_of);
  return chosen = decompose(scheme_, is_clearly_less(values_of(best), values_of(size)) ? best : size);
}

std::vector<Group> Footprints::better_than(const std::vector<Group>& groups, Index fewest, Index most) {
  const Index leaders = size_of(common_decomposition(groups));
  Index ranks = 0;
  double so_far = 0;
  for (const Group& group : groups) {
    ranks += size_of(group.parts);
    double points = 0;
    for (const int grid : group.grids) points += real(scheme_.grid_points(grid));
    so_far = std::max(so_far, values(group.parts, points / grid_points_, std::ssize(groups), leaders));
  }
  if (so_far < values_worth_saving) return {};

  struct Candidate {
    Decomposition parts;
    Index groups;
    double values;
  };
  std::vector<Candidate> candidates;
  for (const Index size : sizes_to_try(ranks / fewest)) {
    const Decomposition parts = decompose(scheme_, size);
    for (const Index count : {fewest, std::min(most, ranks / size)})
      candidates.push_back({parts, count, values(parts, largest_share(count), count, size)});
  }
  const double least = std::ranges::min(candidates, {}, &Candidate::values).values;
  if (!is_clearly_less(least, so_far)) return {};
  // Among those that hold about as little, the task's steps go fastest with the fewest points of grids.
  std::erase_if(candidates, [&](const Candidate& each) { return each.values > 1.05 * least; });
  const Candidate best = std::ranges::min(candidates, {}, [&](const Candidate& each) {
    return largest_share(each.groups) * holding(each.parts).grids;
  });
  std::vector better(best.groups, Group{best.parts});
  better.back().idle_ranks = ranks - best.groups * size_of(best.parts);
  return better;
}

double largest_rank_values(const RankValues& held, Index ranks, Index team, Variant variant,
                           bool keeps_solution) {
  // The ghosts pass through the sparse grid's memory.
  double values = held.grids + std::max(held.sparse_grid, 2 * held.ghosts_along_an_axis);
  if (keeps_solution) values += held.sparse_grid;
  if (variant == Variant::joint) return values + 2 * held.exchanged_by_team / real(team);
  if (ranks > 1) values += (team > 1 ? 2 : 1) * held.exchanged_by_team;
  if (variant == Variant::gather_grids && team > 1 && !keeps_solution)
    values += real(2 * team - 1) * held.grids + real(team - 1) * held.sparse_grid;
  return values;
}

}  // namespace roofbeam::combi
